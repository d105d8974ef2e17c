/* Sums and scans, flat and segmented, and dot products. */
#include "arrays.h"
#include "cases.h"
#include "task.h"

namespace bench
{
namespace
{

/* Loose enough for any reasonable order of float additions. */
constexpr double float_tolerance = 1e-3;

/* Beyond this, the plain float sums of the CPU peers are too inexact to check. */
constexpr int64_t inexact_items = 1 << 20;

/* Counts the outputs of an inclusive sum scan that do not follow from the one before. */
struct CountBadSteps {
    Array in, out;
    Cursor cursor;

    ANYWHERE uint64_t operator()(int64_t i)
    {
        cursor.seek(i);
        const bool first = i == cursor.begin;
        if (is_float(in.type)) {
            const double expected = (first ? 0 : out.real(i - 1)) + in.real(i);
            return !(fabs(out.real(i) - expected) <= float_tolerance * expected);
        }
        const uint64_t error = (first ? 0 : out.bits(i - 1)) + in.bits(i) - out.bits(i);
        return error << (64 - width_of(in.type)) != 0;
    }
};

/* Adds items, each times an odd weight drawn for its segment. The segments' sums, taken as
 * segments of one item, give the same total: exactly for integers, modulo their range, and nearly
 * for floats, which are added in fixed point. */
struct WeighItems {
    Array items;
    Cursor cursor; /* without offsets, each item is a segment */

    ANYWHERE uint64_t operator()(int64_t i)
    {
        if (cursor.segments.offsets)
            cursor.seek(i);
        const uint64_t weight = mix(cursor.segments.offsets ? cursor.segment : i) | 1;
        if (!is_float(items.type))
            return items.bits(i) * weight << (64 - width_of(items.type));
        const double fixed = fmin(fabs(items.real(i)) * 0x1p24, 0x1p62);
        return uint64_t(fixed) * (weight & 15);
    }
};

/* The dot product of floats that are whole numbers. */
struct AddProducts {
    Array x, y;

    ANYWHERE uint64_t operator()(int64_t i) const { return int64_t(x.real(i) * y.real(i)); }
};

parprim_status call_parprim(const Work &w, const parprim_policy *policy, int64_t k)
{
    const parprim_type type = w.items.type;
    const void *items = w.items.at(k * w.n);
    const auto [offsets, n_segments] = w.segments;
    switch (w.op) {
    case Op::sum:
        return parprim_reduce_raw(policy, PARPRIM_SUM, type, items, w.n, type, w.out.at(k));
    case Op::scan:
        return parprim_inclusive_scan_raw(policy, PARPRIM_SUM, type, items, w.n, type,
                                          w.out.at(k * w.n));
    case Op::segsum:
        return parprim_segmented_reduce_raw(policy, PARPRIM_SUM, type, items, w.n, i32, offsets,
                                            n_segments, type, w.out.data, 0);
    default:
        return parprim_segmented_inclusive_scan_raw(policy, PARPRIM_SUM, type, items, w.n, i32,
                                                    offsets, n_segments, type, w.out.data, 0);
    }
}

Place &out_place(const Work &w)
{
    return w.op == Op::sum ? host_place() : w.place();
}

int64_t out_count(const Work &w)
{
    return w.reduces() ? w.segments.count : w.total();
}

bool has_right_sums(const Work &w)
{
    const Cursor cursor = {w.segments};
    if (!w.reduces())
        return w.place().sum(w.total(), CountBadSteps{w.items, w.out, cursor}) == 0;
    const uint64_t expected = w.place().sum(w.total(), WeighItems{w.items, cursor});
    const uint64_t found = out_place(w).sum(out_count(w), WeighItems{w.out, {}});
    const double tolerance = is_float(w.items.type) ? float_tolerance * double(expected) : 0;
    return double(std::max(expected, found) - std::min(expected, found)) <= tolerance;
}

/* Repeats a float sum or scan on the serial backend. The input is made again on the host, which
 * is quicker than fetching it. */
bool has_serial_bits(const Work &w, const Shape &layout)
{
    Place &host = host_place();
    Work serial = w;
    if (&w.place() != &host) {
        serial.items = host.array(Buffer::items, w.items.type, w.total());
        fill_keys(host, serial.items, w.total(), w.distribution);
        serial.segments = layout.lay_out(host, w.total());
    }
    serial.out = host.array(Buffer::values, w.items.type, out_count(w));

    parprim_policy policy = {};
    policy.backend = PARPRIM_SERIAL;
    for (int64_t k = 0; k < w.batch; k++)
        check_status(call_parprim(serial, &policy, k));
    return fingerprint(out_place(w), w.out, out_count(w)) ==
           fingerprint(host, serial.out, out_count(w));
}

void dot(Contest &c, Work &w, int /*parameter*/)
{
    const parprim_type type = w.items.type;
    fill_numbers(c.place, w.items, w.n, {Numbers::small});
    fill_numbers(c.place, w.values, w.n, {Numbers::small, 0, 1});
    const Array product = c.output(Buffer::single, type, 1);
    w.single = product.data;
    const auto expected = double(int64_t(c.place.sum(w.n, AddProducts{w.items, w.values})));
    c.is_right = [&] { return product.real(0) == expected; };
    c.time_all(w, [&](int64_t) {
        check_status(
            parprim_dot_raw(&c.policy, type, w.items.data, w.values.data, w.n, type, w.single));
    });
}

void add_empty_segments(Catalogue &catalogue, Op op, const Types &types)
{
    const std::string path = "empty/" + path_of(op, types);
    const Work whole = catalogue.work_of(op, types);
    for (const Shape &shape : crowded_shapes(whole.n))
        catalogue.add_work(path + shape.name, "", whole, shape);

    /* About --items segments, of which one in `spacing` has an item, and the rest none. */
    for (const int spacing : {2, 8, 1000}) {
        const Shape shape = mostly_empty(spacing);
        Work work = whole;
        work.n = std::max<int64_t>(1, whole.n / spacing);
        catalogue.add_work(path + shape.name, "", work, shape);
    }
}

} // namespace

Call fold_call(const Work &work, const parprim_policy &policy)
{
    return [work, policy](int64_t k) { check_status(call_parprim(work, &policy, k)); };
}

void measure_fold(Contest &c, Work w, const std::optional<Shape> &shape)
{
    const Shape layout = lay_out(c, w, shape);
    w.items = c.place.array(Buffer::items, w.items.type, w.total());
    w.out = c.output(w.op == Op::sum ? Buffer::single : Buffer::out, w.items.type, out_count(w));
    const auto fill = [&] { fill_keys(c.place, w.items, w.total(), w.distribution); };
    fill();
    /* Even a sum may have moved managed pages, and a copy need not bring them back. */
    if (c.place.kind == PARPRIM_MEM_MANAGED)
        c.restore = fill;

    c.is_right = [&] { return has_right_sums(w); };
    c.time_parprim(fold_call(w, c.policy));
    if (is_float(w.items.type) && !w.runs_on(PARPRIM_SERIAL))
        c.expect(has_serial_bits(w, layout), "parprim's bits differ from the serial backend's");

    if (is_float(w.items.type) && !c.target.uses_gpu && w.n > inexact_items)
        c.is_right = [] { return true; };
    for (const Peer *peer : peers<Work>())
        c.time_peer(*peer, w);

    /* Where segments outnumber items, the offsets and the sums are most of the traffic. */
    if (shape && w.segments.count > w.n)
        c.time_copy(w.segments.count * sizeof *w.segments.offsets);
    else
        c.time_copy(w.array_bytes(), w.reduces() ? 0.5 : 1);
}

void add_fold_cases(Catalogue &catalogue)
{
    constexpr Types floats = {"f32", f32}, doubles = {"f64", f64}, integers = {"u32", u32};
    for (const Op op : {Op::sum, Op::scan})
        for (const Types &types : {floats, doubles, integers})
            catalogue.add_sizes(op, types, catalogue.all_sizes());
    for (const Op op : {Op::segsum, Op::segscan})
        for (const Types &types : {integers, floats, doubles})
            catalogue.add_shapes(op, types);
    for (const Op op : {Op::segsum, Op::segscan})
        add_empty_segments(catalogue, op, floats);
    catalogue.add_variants(
        "fold", {{"dot/f32", dot, Op::dot, f32, f32}, {"dot/f64", dot, Op::dot, f64, f64}});
}

} // namespace bench
