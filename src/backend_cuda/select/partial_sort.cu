// The GPU's partial sorts. This file chooses the method, and has the one that sorts.
//
// A small k takes the tournament. Otherwise the first k keys of a large flat array are collected,
// and sorted. Where selecting would not pay, all keys go through the sort, which writes only the
// first k of each segment and drops the buckets beyond them.
#include "backend_cuda/select/select.cuh"
#include "backend_cuda/slots.h"
#include "backend_cuda/sort/block/block_segments.cuh"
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

parprim_status select_and_sort(const Session &session, const pp_partial_sort_args &args)
{
    Selected first;
    PP_TRY(collect_first_keys(session, args, first));
    return sort_copy(
        session.call,
        {args.order, first.keys, args.k, args.k, args.out_keys, args.index, {}, first.indices});
}

// Below this, a sort takes about as long as a selection's launches, even if those leave so few keys
// that one block sorts them.
constexpr int64_t least_selected = 1 << 20;
// In a large flat array, a greater k has too many of the tournament's threads read their keys
// again.
constexpr int most_flat_tournament = 128;

} // namespace

parprim_status partial_sort(pp_call *call, const pp_partial_sort_args *args)
{
    Session &session = Session::enqueuing(call);
    const bool is_flat = !args->segments.count;
    if (!args->k || !args->n)
        return is_flat ? PARPRIM_OK : only_validate(session, *args);
    const int64_t most_selected = (args->n - least_selected) / 4 + longest_small_array;
    const bool can_select = is_flat && args->n >= least_selected && args->k <= most_selected;
    if (suits_tournament(session, *args) && !(can_select && args->k > most_flat_tournament))
        return run_tournament(session, *args);
    if (can_select)
        return select_and_sort(session, *args);
    pp_note_method(call, "sorted copy");
    return sort_copy(call, {args->order, args->keys, args->n, args->k, args->out_keys, args->index,
                            args->segments});
}

} // namespace pp
