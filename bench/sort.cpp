/* Sorts of keys and of pairs, flat and segmented, and argsorts. No check needs a peer or a second
 * sort, so that a run without peers is checked as well. */
#include "arrays.h"
#include "cases.h"
#include "scratch.h"
#include "task.h"

namespace bench
{
namespace
{

/* Equal for arrays whose segments hold the same pairs, in any order. */
struct HashContents {
    Array keys, values;
    Cursor cursor;

    ANYWHERE uint64_t operator()(int64_t i)
    {
        cursor.seek(i);
        return mix(mix(mix(cursor.segment) ^ keys.bits(i)) ^ values.bits(i));
    }
};

/* Counts neighbours that are out of order, or that tie and have changed places. */
struct CountDisorder {
    Array keys, values;
    bool descending;
    Cursor cursor;

    ANYWHERE uint64_t operator()(int64_t i)
    {
        cursor.seek(i);
        if (i == cursor.begin)
            return 0;
        const uint64_t left = keys.rank(i - 1), right = keys.rank(i);
        if (left == right)
            return values.bits(i - 1) > values.bits(i);
        return (left > right) != descending;
    }
};

/* Turns an argsort's result into that of a sort of pairs. Counts indices that are out of range. */
struct FollowIndices {
    Array input, keys, indices;
    Cursor cursor;

    ANYWHERE uint64_t operator()(int64_t i)
    {
        cursor.seek(i);
        if (indices.bits(i) >= uint64_t(cursor.end - cursor.begin))
            return 1;
        const int64_t position = cursor.begin + int64_t(indices.bits(i));
        keys.set_bits(i, input.bits(position));
        indices.set_bits(i, position);
        return 0;
    }
};

/* Equal for arrays whose keys tie, since a peer may order zeros of either sign in any way. */
struct HashRanks {
    Array keys;

    ANYWHERE uint64_t operator()(int64_t i) const { return mix(mix(i) ^ keys.rank(i)); }
};

/* Whole values, whose first keys and positions strictly rise, can only be in the right order. */
struct CountBadValues {
    Array input_keys;
    Values values;
    int64_t n;

    ANYWHERE uint64_t operator()(int64_t i) const
    {
        const int64_t left = i > 0 ? values.origin(i - 1) : 0, right = values.origin(i);
        if (left >= n || right >= n || !values.came_from(i, right))
            return 1;
        const uint64_t left_rank = input_keys.rank(left), right_rank = input_keys.rank(right);
        return i > 0 && (left_rank == right_rank ? left >= right : left_rank > right_rank);
    }
};

parprim_status call_parprim(const Work &w, const parprim_policy *policy, int64_t k)
{
    const parprim_type type = w.items.type;
    const size_t size = size_of(w.values.type);
    void *keys = w.items.at(k * w.n), *values = w.values.at(k * w.n);
    const auto [offsets, n_segments] = w.segments;
    const uint32_t flags = w.descending ? PARPRIM_DESCENDING : 0;

    if (w.op == Op::argsort)
        return parprim_argsort_raw(policy, type, keys, w.n, w.values.type, values, flags);
    if (w.op == Op::sort)
        return values ? parprim_sort_by_key_raw(policy, type, keys, size, values, w.n, flags)
                      : parprim_sort_raw(policy, type, keys, w.n, flags);
    return values ? parprim_segmented_sort_by_key_raw(policy, type, keys, size, values, w.n, i32,
                                                      offsets, n_segments, flags)
                  : parprim_segmented_sort_raw(policy, type, keys, w.n, i32, offsets, n_segments,
                                               flags);
}

/* A sort's arrays, and the copy of its input from which they are put back. */
class Sorting
{
  public:
    /* The caller then fills `input_keys`. Values hold their first positions. */
    Sorting(Contest &contest, const Work &work, const std::optional<Shape> &shape)
        : w(work), c(contest), place(contest.place)
    {
        lay_out(c, w, shape);
        n = w.total();
        w.items = place.array(Buffer::items, w.items.type, n);
        w.values = place.array(Buffer::values, w.values.type, n);
        input_keys = place.array(Buffer::input_keys, w.items.type, n);
        input_values = place.array(Buffer::input_values, w.values.type, n);
        if (input_values.type < 0)
            fill_values(place, {input_values}, n);
        else
            fill_numbers(place, {size_of(w.values.type) == 8 ? u64 : u32, input_values.data}, n,
                         {});
        c.restore = [this] { restore(); };
    }

    void time_parprim()
    {
        c.is_right = [this] { return is_sorted(); };
        c.time_parprim(sort_call(w, c.policy));
        comparable =
            c.result.failures.empty() && !w.descending && w.distribution != Distribution::nans;
        sorted_keys = place.sum(n, HashRanks{w.items});
        sorted_values = fingerprint(place, w.values, n);
    }

    void time_peer(const Peer &peer)
    {
        c.is_right = [&] {
            return !comparable || (place.sum(n, HashRanks{w.items}) == sorted_keys &&
                                   (peer.output != Output::same ||
                                    fingerprint(place, w.values, n) == sorted_values));
        };
        c.time_peer(peer, w);
    }

    void measure_scratch()
    {
        /* Staging needs room for the arrays too, which the bound does not count. */
        if (c.options.no_scratch || (c.target.uses_gpu && place.kind != PARPRIM_MEM_DEVICE))
            return;
        restore();
        c.result.scratch_bytes = peak_scratch(
            c.policy, [&](const parprim_policy &counting) { sort_call(w, counting)(0); });
    }

    Work w;
    int64_t n;
    Array input_keys, input_values;

  private:
    void restore()
    {
        /* A copy need not bring managed pages back to the processor that is to have written them.
         */
        if (place.kind == PARPRIM_MEM_MANAGED)
            fill_keys(place, w.items, n, w.distribution);
        else
            place.copy(w.items.data, input_keys.data, w.items.bytes(n));
        if (w.values.data)
            place.copy(w.values.data, input_values.data, w.values.bytes(n));
    }

    bool is_sorted()
    {
        const Cursor cursor = {w.segments};
        if (w.op == Op::argsort &&
            place.sum(n, FollowIndices{input_keys, w.items, w.values, cursor}) != 0)
            return false;
        return place.sum(n, HashContents{w.items, w.values, cursor}) ==
                   place.sum(n, HashContents{input_keys, input_values, cursor}) &&
               place.sum(n, CountDisorder{w.items, w.values, w.descending, cursor}) == 0;
    }

    Contest &c;
    Place &place;
    uint64_t sorted_keys = 0, sorted_values = 0; /* hashes of parprim's output */

    /* Whether a peer must match those. Peers always sort ascending, each has its own place for
     * NaNs, and none is to blame if parprim was wrong. */
    bool comparable = false;
};

/* The peer is parprim's own argsort and gather, which need not move the keys or work in place. */
void measure_wide_values(Contest &c, const Work &work)
{
    Sorting sorting(c, work, equal_lengths("", work.n));
    const Work &w = sorting.w;
    fill_keys(c.place, sorting.input_keys, w.n, w.distribution);
    const auto is_in_order = [&](const Array &values) {
        return c.place.sum(w.n, CountBadValues{sorting.input_keys, {values}, w.n}) == 0;
    };
    c.is_right = [&] {
        return is_in_order(w.values) &&
               c.place.sum(w.n, CountDisorder{w.items, {}, false, {w.segments}}) == 0;
    };
    c.time_parprim(sort_call(w, c.policy));
    sorting.measure_scratch();

    const Array out = c.output(Buffer::out, w.values.type, w.n);
    void *index = c.place.array(Buffer::peer_out, i32, w.n).data;
    c.is_right = [&] { return is_in_order(out); };
    const auto argsort_and_gather = [&](int64_t) {
        check_status(
            parprim_argsort_raw(&c.policy, w.items.type, w.items.data, w.n, i32, index, 0));
        check_status(parprim_gather_raw(&c.policy, out.bytes(1), w.values.data, w.n, i32, index,
                                        w.n, out.data, 0));
    };
    c.time_peer("argsort+gather", Call(argsort_and_gather));
    /* Only this gives the values where sort_by_key does. */
    c.is_right = [&] { return is_in_order(w.values); };
    c.time_peer("+copy-back", Call([&](int64_t call) {
                    argsort_and_gather(call);
                    check_status(parprim_copy(&c.policy, w.values.data, out.data, out.bytes(w.n)));
                }));
}

/* Each width has values of 1 MiB, 64 MiB and 1 GiB in all, or nearly. */
void add_wide_values(Catalogue &catalogue, const Types &keys)
{
    const std::string path = std::string("wide/") + keys.name;
    for (const int bytes : {12, 16, 32, 64, 256, 1024})
        for (const int64_t total : {Mi, 64 * Mi, Ki * Mi}) {
            Work work = catalogue.work_of(Op::sort, {"", keys.items, opaque(bytes)});
            work.n = total / std::max(bytes, 16);
            catalogue.add(path + "-" + std::to_string(bytes) + "b/" + count_name(work.n),
                          path + "/(all)", [work](Contest &c) { measure_wide_values(c, work); });
        }
}

struct Keys {
    const char *name;
    Distribution distribution;
    bool for_integers, for_floats;
};

constexpr Keys other_keys[] = {
    {"sorted", Distribution::sorted, true, true},
    {"reversed", Distribution::reversed, true, true},
    {"equal", Distribution::equal, true, true},
    {"zipf", Distribution::zipf, true, true},
    {"to-100", Distribution::to_100, true, false},
    {"26-bits", Distribution::bits_26, true, false},
    {"mixed", Distribution::mixed, true, false},
    {"morton", Distribution::morton, true, false},
    {"outlier", Distribution::outlier, true, false},
    {"normal", Distribution::normal, false, true},
    {"nans", Distribution::nans, false, true},
};

void add_distributions(Catalogue &catalogue, const Types &types)
{
    const std::string path = path_of(Op::sort, types);
    Work work = catalogue.work_of(Op::sort, types);
    work.descending = true;
    catalogue.add_work(path + "descending", "", work);
    work.descending = false;
    for (const Keys &keys : other_keys) {
        work.distribution = keys.distribution;
        if (is_float(types.items) ? keys.for_floats : keys.for_integers)
            catalogue.add_work(path + keys.name, path + "(distributions)", work);
    }
}

} // namespace

Call sort_call(const Work &work, const parprim_policy &policy)
{
    return [work, policy](int64_t k) { check_status(call_parprim(work, &policy, k)); };
}

void measure_sort(Contest &c, Work work, const std::optional<Shape> &shape)
{
    Sorting sorting(c, work, shape);
    fill_keys(c.place, sorting.input_keys, sorting.n, work.distribution);
    sorting.time_parprim();
    sorting.measure_scratch();
    for (const Peer *peer : peers<Work>())
        sorting.time_peer(*peer);
    c.time_copy(work.array_bytes());
}

void measure_sort(Contest &c, Work work, const std::optional<Shape> &shape,
                  const keygen_recipe &recipe, const std::string &peer)
{
    const bool has_nans = recipe.terms[KEYGEN_OUTLIERS].kind == KEYGEN_NANS;
    work.distribution = has_nans ? Distribution::nans : Distribution::recipe;
    work.items.type = recipe.type;
    Sorting sorting(c, work, shape);
    keygen_recipe part = recipe;
    for (int64_t k = 0; k < c.batch; k++, part.seed++)
        fill_keys(c.place, {recipe.type, sorting.input_keys.at(k * work.n)}, work.n, part);
    sorting.time_parprim();
    for (const Peer *candidate : peers<Work>())
        if (candidate->name == peer)
            sorting.time_peer(*candidate);
}

void add_sort_cases(Catalogue &catalogue)
{
    const Types keys[] = {{"u32", u32}, {"u64", u64}, {"f32", f32}, {"f64", f64}};
    const Types pairs[] = {
        {"u32-u32", u32, u32}, {"u64-u32", u64, u32}, {"f32-u32", f32, u32}, {"f64-u32", f64, u32}};
    const Types entries = {"i32-f64", i32, f64};
    const Sizes few_sizes = {Ki, 32 * Ki, Mi, 64 * Mi};

    for (const auto *list : {&keys, &pairs})
        for (const Types &types : *list) {
            catalogue.add_sizes(Op::sort, types, catalogue.all_sizes());
            add_distributions(catalogue, types);
        }
    for (const Types &types : {{"u8", PARPRIM_U8}, {"u16", PARPRIM_U16}, entries})
        catalogue.add_sizes(Op::sort, types, few_sizes);
    for (const Types &types : keys)
        catalogue.add_sizes(Op::argsort, types, few_sizes);
    for (const Types &types : {keys[0], pairs[0], entries, keys[1]})
        catalogue.add_shapes(Op::segsort, types);
    for (const Types &types : {keys[0], keys[1]})
        add_wide_values(catalogue, types);
}

} // namespace bench
