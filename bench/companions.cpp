/* The companions' cases: their list, their inputs, parprim's calls and the checks. */
#include "companion_work.h"
#include "contest.h"
#include "task.h"

namespace bench
{
namespace
{

using C = Companion;

constexpr parprim_type i32 = PARPRIM_I32, u32 = PARPRIM_U32, u64 = PARPRIM_U64, f32 = PARPRIM_F32,
                       f64 = PARPRIM_F64;

/* What `parameter` means for a gather, a scatter or a search, if it is not a size. */
enum Order : int8_t { shuffled = 0, ordered = -1, nearby = -2 };

struct Variant {
    const char *name;
    Companion op;
    parprim_type keys, values;
    int parameter = 0; /* the percentage that passes, the length of runs, or the keys searched */
};

const Variant variants[] = {
    {"fill/u32", C::fill, no_type, u32},
    {"fill/u64", C::fill, no_type, u64},
    {"fill/12b", C::fill, no_type, twelve_bytes},
    {"sequence/u32", C::sequence, no_type, u32},
    {"sequence/u64", C::sequence, no_type, u64},
    {"gather/u32/ordered", C::gather, i32, u32, ordered},
    {"gather/u32/nearby", C::gather, i32, u32, nearby},
    {"gather/u32/random", C::gather, i32, u32, shuffled},
    {"gather/u64/ordered", C::gather, i32, u64, ordered},
    {"gather/u64/random", C::gather, i32, u64, shuffled},
    {"gather/12b/random", C::gather, i32, twelve_bytes, shuffled},
    {"scatter/u32/ordered", C::scatter, i32, u32, ordered},
    {"scatter/u32/nearby", C::scatter, i32, u32, nearby},
    {"scatter/u32/random", C::scatter, i32, u32, shuffled},
    {"scatter/u64/ordered", C::scatter, i32, u64, ordered},
    {"scatter/u64/random", C::scatter, i32, u64, shuffled},
    {"scatter/12b/random", C::scatter, i32, twelve_bytes, shuffled},
    {"count_if/i32/50%", C::count_if, i32, no_type, 50},
    {"count_if/f64/50%", C::count_if, f64, no_type, 50},
    {"copy_if/u32/1%", C::copy_if, i32, u32, 1},
    {"copy_if/u32/50%", C::copy_if, i32, u32, 50},
    {"copy_if/u32/99%", C::copy_if, i32, u32, 99},
    {"copy_if/u64/1%", C::copy_if, i32, u64, 1},
    {"copy_if/u64/50%", C::copy_if, i32, u64, 50},
    {"copy_if/u64/99%", C::copy_if, i32, u64, 99},
    {"copy_if/12b/50%", C::copy_if, i32, twelve_bytes, 50},
    {"unique/u32/runs-1", C::unique, u32, no_type, 1},
    {"unique/u32/runs-4", C::unique, u32, no_type, 4},
    {"unique/u32/runs-100", C::unique, u32, no_type, 100},
    {"unique/u32/runs-100000", C::unique, u32, no_type, 100000},
    {"unique/u64/runs-4", C::unique, u64, no_type, 4},
    {"reduce_by_key/u32-f32/runs-1", C::reduce_by_key, u32, f32, 1},
    {"reduce_by_key/u32-f32/runs-4", C::reduce_by_key, u32, f32, 4},
    {"reduce_by_key/u32-f32/runs-100", C::reduce_by_key, u32, f32, 100},
    {"reduce_by_key/u32-f32/runs-100000", C::reduce_by_key, u32, f32, 100000},
    {"reduce_by_key/u64-f64/runs-4", C::reduce_by_key, u64, f64, 4},
    {"reduce_by_key/u64-f64/runs-100", C::reduce_by_key, u64, f64, 100},
    {"lower_bound/u32/sorted", C::lower_bound, u32, u32, ordered},
    {"lower_bound/u32/random", C::lower_bound, u32, u32, shuffled},
    {"lower_bound/u32/random-in-1Ki", C::lower_bound, u32, u32, 1 << 10},
    {"upper_bound/u64/sorted", C::upper_bound, u64, u64, ordered},
    {"upper_bound/u64/random-in-1Mi", C::upper_bound, u64, u64, 1 << 20},
    {"argmin/f32", C::argmin, f32, no_type},
    {"argmax/f64", C::argmax, f64, no_type},
    {"dot/f32", C::dot, f32, f32},
    {"dot/f64", C::dot, f64, f64},
};

/* The keys that are searched lie about this far apart, so that some needles equal one. */
constexpr int64_t key_spacing = 4;

void make_search(CompanionWork &w, const Variant &variant)
{
    Place &place = w.target->place();
    w.n_sorted = variant.parameter > 0 ? variant.parameter : w.n;
    w.values = place.array(Slot::values, variant.values, w.n_sorted);
    place.run(w.n_sorted, FillNumbers{w.values, {Numbers::rising, key_spacing}});
    const Numbers needles = variant.parameter == ordered
                                ? Numbers{Numbers::rising, key_spacing, 1}
                                : Numbers{Numbers::below, key_spacing * w.n_sorted, 1};
    place.run(w.n, FillNumbers{w.keys, needles});
    w.out = place.array(Slot::out, i32, w.n);
}

Numbers::Kind index_kind(const Variant &variant)
{
    switch (variant.parameter) {
    case ordered: return Numbers::positions;
    case nearby: return Numbers::nearby;
    default: return Numbers::permutation;
    }
}

void make_arrays(CompanionWork &w, const Variant &variant)
{
    Place &place = w.target->place();
    const auto fill = [&](const Array &array, Numbers numbers) {
        if (array.data)
            place.run(w.n, FillNumbers{array, numbers});
    };
    w.keys = place.array(Slot::items, variant.keys, w.n);
    w.values = place.array(Slot::values, variant.values, w.n);
    w.out = place.array(Slot::out, w.op == C::dot ? no_type : variant.values, w.n);

    switch (w.op) {
    case C::fill: Values{{variant.values, w.single}}.set(0, 0); break;
    case C::sequence: break;
    case C::gather:
    case C::scatter:
        fill(w.keys, {index_kind(variant), w.n});
        place.run(w.n, FillValues{{w.values}});
        break;
    case C::count_if:
    case C::copy_if:
        w.limit = variant.parameter;
        fill(w.keys, {Numbers::below, 100});
        if (w.values.data)
            place.run(w.n, FillValues{{w.values}});
        break;
    case C::unique:
    case C::reduce_by_key:
        fill(w.keys, {Numbers::runs, variant.parameter});
        fill(w.values, {Numbers::small, 0, 1});
        w.out_keys = place.array(Slot::out_keys, variant.keys, w.n);
        break;
    case C::lower_bound:
    case C::upper_bound: make_search(w, variant); break;
    case C::argmin:
    case C::argmax: place.run(w.n, FillKeys{w.keys, Distribution::uniform, w.n}); break;
    case C::dot: fill(w.keys, {Numbers::small}); fill(w.values, {Numbers::small, 0, 1});
    }
}

parprim_status dispatch(const CompanionWork &w, const parprim_policy *policy)
{
    const auto [key_type, keys] = w.keys;
    const auto [type, values] = w.values;
    const size_t size = size_of(type);
    const int64_t n = w.n;
    void *out = w.out.data;
    const double real_limit = w.limit;
    const void *limit = key_type == f64 ? static_cast<const void *>(&real_limit) : &w.limit;

    switch (w.op) {
    case C::fill: return parprim_fill_raw(policy, size, out, n, w.single);
    case C::sequence: return parprim_sequence_raw(policy, type, out, n, 0);
    case C::gather: return parprim_gather_raw(policy, size, values, n, key_type, keys, n, out, 0);
    case C::scatter: return parprim_scatter_raw(policy, size, values, key_type, keys, n, out, n, 0);
    case C::count_if:
        return parprim_count_if_raw(policy, key_type, keys, n, PARPRIM_LT, limit, w.count());
    case C::copy_if:
        return parprim_copy_if_raw(policy, size, values, key_type, keys, n, PARPRIM_LT, limit, out,
                                   w.count());
    case C::unique:
        return parprim_unique_raw(policy, key_type, keys, n, w.out_keys.data, w.count());
    case C::reduce_by_key:
        return parprim_reduce_by_key_raw(policy, PARPRIM_SUM, key_type, keys, type, values, n,
                                         w.out_keys.data, type, out, w.count());
    case C::lower_bound:
        return parprim_lower_bound_raw(policy, type, values, w.n_sorted, keys, n, i32, out, 0);
    case C::upper_bound:
        return parprim_upper_bound_raw(policy, type, values, w.n_sorted, keys, n, i32, out, 0);
    case C::argmin: return parprim_argmin_raw(policy, key_type, keys, n, w.count(), 0);
    case C::argmax: return parprim_argmax_raw(policy, key_type, keys, n, w.count(), 0);
    case C::dot: break;
    }
    return parprim_dot_raw(policy, type, keys, values, n, type, w.single);
}

void poison(const CompanionWork &w)
{
    for (const Array &array : {w.out_keys, w.out})
        if (array.data)
            w.target->place().run(int64_t(array.bytes(w.n) / 4), Poison{{u32, array.data}});
    if (w.op != C::fill)
        *w.count() = -1;
}

bool is_right(const CompanionWork &w, const Variant &variant)
{
    Place &place = w.target->place();
    const auto none = [&](int64_t n, const Task &task) { return place.run(n, task) == 0; };
    const int64_t n = w.n, count = *w.count();
    const CountPassing passing = {w.keys, bits_of(w.limit, w.keys.type)};

    switch (w.op) {
    case C::sequence: return none(n, CountWrongNumbers{w.out, {}});
    case C::fill:
    case C::gather:
    case C::scatter: return none(n, CountMisplaced{w.keys, {w.out}, w.op == C::scatter});
    case C::count_if:
    case C::copy_if:
        return uint64_t(count) == place.run(n, passing) &&
               (!w.out.data || none(count, CountBadCopies{passing, n, {w.out}}));
    case C::unique:
    case C::reduce_by_key:
        return count == Runs{uint32_t(variant.parameter)}.of_item(n - 1) + 1 &&
               none(count, CountWrongNumbers{w.out_keys, {}}) &&
               (!w.out.data || none(n, CountBadRuns{w.keys, w.values, w.out, n}));
    case C::lower_bound:
    case C::upper_bound:
        return none(n, CountBadBounds{w.values, w.n_sorted, w.keys, w.out, w.op == C::upper_bound});
    case C::argmin:
    case C::argmax:
        return count >= 0 && count < n && none(n, CountBetter{w.keys, count, w.op == C::argmax});
    case C::dot: break;
    }
    const auto expected = int64_t(place.run(n, AddProducts{w.keys, w.values}));
    return Array{w.values.type, w.single}.real(0) == double(expected);
}

void measure_companion(const Options &options, const Target &target, const Variant &variant,
                       int64_t n, Result &result)
{
    CompanionWork w;
    w.target = &target;
    w.op = variant.op;
    w.n = result.items = n;
    w.single = host_place().buffer(Slot::single, size_of(twelve_bytes));
    make_arrays(w, variant);

    const parprim_policy policy = policy_for(target);
    const Contest contest = {[&] { poison(w); }, [&] { return is_right(w, variant); }};
    contest.run(
        options, w, [&](int64_t) { check_status(dispatch(w, &policy)); }, result);
}

} // namespace

void add_companion_cases(const Options &options, const Target &target, std::vector<Case> &cases)
{
    for (const int64_t n : sizes_up_to(options.items, {1 << 14, 1 << 20})) {
        const std::string path = std::string(target.name) + "/companions/" + count_name(n) + "/";
        for (const Variant &variant : variants)
            cases.push_back({path + variant.name, path + "(all)", &target,
                             [&options, &target, &variant, n](Result &result) {
                                 measure_companion(options, target, variant, n, result);
                             }});
    }
}

} // namespace bench
