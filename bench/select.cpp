/* Partial sorts, flat and segmented, and order statistics. Every check is exact. Indices are
 * checked by themselves, and results without them against a sort. */
#include "select.h"

#include "arrays.h"
#include "cases.h"
#include "task.h"

#include <set>

namespace bench
{
namespace
{

/* The place of the j-th of `count` evenly spaced quantiles. */
ANYWHERE inline int64_t quantile(int64_t j, int64_t count, int64_t n)
{
    return (j + 1) * n / (count + 1);
}

/* The first k keys of each segment, and their indices. */
struct Firsts {
    Array keys, out_keys, index;
    Segments segments;
    int64_t k;
    bool descending;

    ANYWHERE int64_t filled(int64_t s) const
    {
        const int64_t length = segments.offsets[s + 1] - segments.offsets[s];
        return length < k ? length : k;
    }

    ANYWHERE bool precedes(int64_t a, int64_t b) const
    {
        return keys.rank(a) == keys.rank(b) ? a < b : (keys.rank(a) < keys.rank(b)) != descending;
    }

    ANYWHERE bool is_inside(int64_t s, int64_t position) const
    {
        return segments.offsets[s] <= position && position < segments.offsets[s + 1];
    }
};

/* Counts outputs that are not a key of their segment, or do not follow the output before. */
struct CountBadOutputs : Firsts {
    ANYWHERE uint64_t operator()(int64_t i) const
    {
        const int64_t s = i / k, own = int64_t(index.bits(i));
        if (i % k >= filled(s))
            return 0;
        const int64_t before = i % k ? int64_t(index.bits(i - 1)) : own;
        return !is_inside(s, own) || !is_inside(s, before) || out_keys.bits(i) != keys.bits(own) ||
               (i % k && !precedes(before, own));
    }
};

/* Counts the keys up to their segment's last output, less the number of outputs. Once the outputs
 * are in order, no segment can have a negative share of that. */
struct CountPassedOver : Firsts {
    Cursor cursor;

    ANYWHERE uint64_t operator()(int64_t i)
    {
        cursor.seek(i);
        const int64_t count = filled(cursor.segment);
        const int64_t last = int64_t(index.bits(cursor.segment * k + count - 1));
        return uint64_t(!precedes(last, i)) - (i - cursor.begin < count);
    }
};

/* Equal for outputs whose segments have the same ranks, in any order. */
struct HashOutputs : Firsts {
    ANYWHERE uint64_t operator()(int64_t i) const
    {
        return i % k < filled(i / k) ? mix(mix(i / k) ^ out_keys.rank(i)) : 0;
    }
};

/* Counts the outputs of a flat call that are not the sorted key at their place. */
struct CountUnlikeSorted {
    Array sorted, out;
    int64_t n, k;
    bool are_quantiles;

    ANYWHERE uint64_t operator()(int64_t j) const
    {
        return out.bits(j) != sorted.bits(are_quantiles ? quantile(j, k, n) : j);
    }
};

parprim_status select(const Selection &w, const parprim_policy *policy)
{
    const parprim_type type = w.items.type;
    const uint32_t flags = w.descending ? PARPRIM_DESCENDING : 0;
    if (w.op == Op::nth)
        return parprim_nth_elements_raw(policy, type, w.items.data, w.n, w.ranks.data(), w.k,
                                        w.out_keys.data, 0);
    if (w.is_flat)
        return parprim_partial_sort_raw(policy, type, w.items.data, w.n, w.k, w.out_keys.data, i32,
                                        w.out.data, flags);
    return parprim_segmented_partial_sort_raw(policy, type, w.items.data, w.n, i32,
                                              w.segments.offsets, w.segments.count, w.k,
                                              w.out_keys.data, i32, w.out.data, flags);
}

/* The caller then fills the keys. */
Selection set_up(Contest &c, const Work &work, const std::optional<Shape> &shape, bool has_index)
{
    Selection w = {work, !shape, {}};
    lay_out(c, w, shape ? *shape : equal_lengths("", w.n));
    w.items = c.place.array(Buffer::input_keys, w.items.type, w.n);
    w.out_keys = c.output(Buffer::out_keys, w.items.type, w.segments.count * w.k);
    if (has_index)
        w.out = c.output(Buffer::out, i32, w.segments.count * w.k);
    for (int64_t j = 0; w.op == Op::nth && j < w.k; j++)
        w.ranks.push_back(quantile(j, w.k, w.n));
    return w;
}

/* parprim's own sort of a copy of the keys, with values if the selection has indices. */
Work sort_of(Contest &c, const Selection &w)
{
    Work sort = w;
    sort.op = w.is_flat ? Op::sort : Op::segsort;
    sort.items = c.place.array(Buffer::items, w.items.type, w.n);
    sort.values = c.place.array(Buffer::values, w.out.data ? u32 : no_type, w.n);
    c.place.copy(sort.items.data, w.items.data, w.items.bytes(w.n));
    return sort;
}

/* Leaves the check that a peer is held to, which may order keys and break ties as it likes. */
void time_parprim(Contest &c, const Selection &w)
{
    Place &place = c.place;
    const Firsts firsts = {w.items, w.out_keys, w.out, w.segments, w.k, w.descending};
    const int64_t outputs = w.segments.count * w.k;
    c.is_right = [&] {
        if (w.out.data)
            return place.sum(outputs, CountBadOutputs{firsts}) == 0 &&
                   place.sum(w.n, CountPassedOver{firsts, {w.segments}}) == 0;
        const Work sort = sort_of(c, w);
        sort_call(sort, c.policy)(0);
        return place.sum(w.k,
                         CountUnlikeSorted{sort.items, w.out_keys, w.n, w.k, w.op == Op::nth}) == 0;
    };
    c.time_parprim([&](int64_t) { check_status(select(w, &c.policy)); });
    const uint64_t hash = place.sum(outputs, HashOutputs{firsts});
    c.is_right = [=, &place] { return place.sum(outputs, HashOutputs{firsts}) == hash; };
}

/* The sort, and one read of the keys. */
void time_baselines(Contest &c, const Selection &w)
{
    const Work sort = sort_of(c, w);
    int64_t position;
    c.time_baseline("read", [&](int64_t) {
        check_status(parprim_argmin_raw(&c.policy, w.items.type, w.items.data, w.n, &position, 0));
    });
    c.restore = [&] { c.place.copy(sort.items.data, w.items.data, w.items.bytes(w.n)); };
    c.time_peer("sort", sort_call(sort, c.policy), Output::unrelated);
}

void measure(Contest &c, const Work &work, const std::optional<Shape> &shape, bool has_index)
{
    const Selection w = set_up(c, work, shape, has_index);
    fill_keys(c.place, w.items, w.n, w.distribution);
    time_parprim(c, w);
    for (const PeerFor<Selection> *peer : peers<Selection>())
        c.time_peer(*peer, w);
    time_baselines(c, w);
}

/* A top-k takes the greatest keys. */
Work selection_of(const Catalogue &catalogue, Op op, const Types &types, int64_t n, int64_t k)
{
    Work work = catalogue.work_of(op, types);
    work.n = n;
    work.k = k;
    work.descending = op == Op::topk;
    return work;
}

std::string selection_name(const Work &work, const Types &types, int64_t length)
{
    return path_of(work.op, types) + count_name(work.k) + "-of-" + count_name(length);
}

/* Beside uniform keys, these are in either order, all equal, or tied across the k-th place. */
void add_inputs(Catalogue &catalogue, const std::string &name, Work work,
                const std::optional<Shape> &shape, bool has_index)
{
    static const std::pair<const char *, Distribution> inputs[] = {
        {"", Distribution::uniform},           {"/sorted", Distribution::sorted},
        {"/reversed", Distribution::reversed}, {"/equal", Distribution::equal},
        {"/to-100", Distribution::to_100},     {"/flags", Distribution::flags}};
    for (const auto &[suffix, distribution] : inputs) {
        work.distribution = distribution;
        catalogue.add(name + suffix, "", [=](Contest &c) { measure(c, work, shape, has_index); });
    }
}

void add_flat_cases(Catalogue &catalogue, const Types &types, int64_t n)
{
    for (const int64_t k :
         std::set<int64_t>{32, 256, Ki, 32 * Ki, n / 64, n / 8, n / 8 * 3, n / 2, n}) {
        if (k < 1 || k > n)
            continue;
        const Work work = selection_of(catalogue, Op::topk, types, n, k);
        add_inputs(catalogue, selection_name(work, types, n), work, {}, true);
        add_inputs(catalogue, "bare/" + selection_name(work, types, n), work, {}, false);
    }
    for (const int64_t count : std::set<int64_t>{1, 3, 6, 99, std::max<int64_t>(n / 128, 1)}) {
        const Work work = selection_of(catalogue, Op::nth, types, n, count);
        add_inputs(catalogue, selection_name(work, types, n), work, {}, false);
    }
}

void add_cases(Catalogue &catalogue, const Types &types)
{
    for (const int64_t n : catalogue.sizes_up_to_items({Ki, 16 * Ki, Mi}))
        add_flat_cases(catalogue, types, n);
    const std::pair<int64_t, int64_t> rows[] = {
        {8, 128}, {32, 4 * Ki}, {50, 128 * Ki}, {2, 8},         {2, 64},
        {16, 32}, {16, 512},    {256, 4 * Ki},  {Ki, 128 * Ki}, {8, 4}};
    for (const auto &[k, length] : rows) {
        const Work work = selection_of(catalogue, Op::topk, types, catalogue.options.items, k);
        add_inputs(catalogue, "rows/" + selection_name(work, types, length), work,
                   equal_lengths("", length), true);
    }
}

void add_recipes(Catalogue &catalogue, const char *name, const std::vector<parprim_type> &keys)
{
    const Types types = {name, keys[0]};
    const int64_t n = catalogue.options.items;
    const auto add = [&](Op op, int64_t k, int64_t row_length) {
        const Work work = selection_of(catalogue, op, types, n, std::min(k, n));
        const auto shape = row_length ? std::optional(equal_lengths("", row_length)) : std::nullopt;
        const std::string path = row_length ? "recipes/rows/" : "recipes/";
        add_series(catalogue, path + selection_name(work, types, row_length ? row_length : n), keys,
                   [=](Contest &c, const keygen_recipe &recipe, bool) {
                       Work typed = work;
                       typed.items.type = recipe.type;
                       const Selection w = set_up(c, typed, shape, op == Op::topk);
                       fill_keys(c.place, w.items, w.n, recipe);
                       time_parprim(c, w);
                   });
    };
    for (const int64_t k : {int64_t(32), Ki, 32 * Ki, Mi})
        add(Op::topk, k, 0);
    add(Op::topk, 8, 128);
    add(Op::topk, 32, 4 * Ki);
    add(Op::topk, 50, 128 * Ki);
    add(Op::nth, 1, 0);
}

} // namespace

void add_select_cases(Catalogue &catalogue)
{
    add_cases(catalogue, {"f32", f32});
    add_cases(catalogue, {"u64", u64});
    add_cases(catalogue, {"u16", PARPRIM_U16});
    add_recipes(catalogue, "f32", {f32});
    add_recipes(catalogue, "any64", {u64, PARPRIM_I64, f64});
}

} // namespace bench
