// The GPU's partial sorts. This file chooses the method, and has the one that sorts.
//
// A small k takes the tournament, and a middling one in a flat array the partial sample sort. For a
// large k, a few more than the first k keys of a large flat array are collected, and sorted. Where
// selecting would not pay, all keys go through the sort, which writes only the first k of each
// segment and drops the buckets beyond them.
#include "backend_cuda/select/select.cuh"
#include "backend_cuda/slots.h"
#include "backend_cuda/sort/block/enumeration.cuh"
#include "backend_cuda/sort/onesweep/onesweep.cuh"
#include "backend_cuda/sort/sort.cuh"

namespace pp
{
namespace
{

__global__ void report_kernel(const ValidatedOffsets validated)
{
    validated.passed_or_report();
}

parprim_status only_validate(Session &session, const pp_partial_sort_args &args)
{
    OffsetValidation validation(args.segments, args.n);
    PP_TRY(take_scratch(session, [&](Layout &layout) { validation.arrange(layout); }));
    PP_TRY(validation.run(session, nullptr, 0));
    return launch(session, report_kernel, {1, warp_size}, validation);
}

parprim_status filter_and_sort(const Session &session, const pp_partial_sort_args &args)
{
    Candidates found;
    PP_TRY(collect_first_keys(session, args, found));
    const Selected &items = found.items;
    return sort_copy(
        session.call,
        {args.order, items.keys, found.n, args.k, args.out_keys, args.index, {}, items.indices});
}

// ---- The choice for a flat array ----
//
// The host cannot see the keys, so each method must keep up with the sort of a small range of
// them, which takes few passes.

// Onesweep may only count these keys, and write them afresh.
bool are_countable(const pp_partial_sort_args &args)
{
    const parprim_type type = args.order.key_type;
    return !args.index.size && !pp_is_float(type) && onesweep_can_take(pp_type_size(type), args.n);
}

constexpr int64_t kibi = 1 << 10, mebi = 1 << 20;
// From here, only equal or countable keys are sorted sooner than a large k is selected.
constexpr int64_t many_keys = 3 * mebi;

// A greater k takes a longer network, and has more threads read their keys again.
int64_t most_for_tournament(const Session &session, const pp_partial_sort_args &args)
{
    const int key_size = pp_type_size(args.order.key_type);
    if (suits_enumeration(session, args.n))
        return 0;
    if (are_countable(args) && key_size == 1)
        return args.n < mebi ? 32 : 0;
    return args.n < mebi ? 128 : key_size == 4 ? 64 : 32;
}

// Its enumeration takes time as k squared. The sort of narrow keys has fewer launches to match.
int64_t most_for_sample_sort(const pp_partial_sort_args &args)
{
    constexpr int64_t most = 96 * kibi;
    const int key_size = pp_type_size(args.order.key_type);
    if (args.n < 10 * kibi || args.n > UINT32_MAX || (are_countable(args) && key_size == 1))
        return 0;
    if (args.n >= many_keys && !are_countable(args))
        return most;
    if (key_size < 4)
        return args.n < mebi ? 0 : std::min(args.n / kibi, most);
    return std::min(args.n / 16, std::clamp(args.n / 128, 16 * kibi, most));
}

// The filter has more launches than a sort, so it gains only on many keys.
int64_t most_for_filter(const pp_partial_sort_args &args)
{
    if (are_countable(args))
        return pp_type_size(args.order.key_type) > 1 && args.n >= 32 * mebi ? args.n / 64 : 0;
    return args.n >= many_keys ? (args.n - 2 * mebi) / 4 : 0;
}

} // namespace

parprim_status partial_sort(pp_call *call, const pp_partial_sort_args *args)
{
    Session &session = Session::enqueuing(call);
    const bool is_flat = !args->segments.count;
    if (!args->k || !args->n)
        return is_flat ? PARPRIM_OK : only_validate(session, *args);
    if (suits_tournament(session, *args) &&
        (!is_flat || args->k <= most_for_tournament(session, *args)))
        return run_tournament(session, *args);
    if (is_flat && args->k <= most_for_sample_sort(*args))
        return partial_sample_sort(session, *args);
    if (is_flat && args->k <= most_for_filter(*args))
        return filter_and_sort(session, *args);
    pp_note_method(call, "sorted copy");
    return sort_copy(call, {args->order, args->keys, args->n, args->k, args->out_keys, args->index,
                            args->segments});
}

} // namespace pp
