// Segmented reduce. Each tile scans itself and writes the segments that lie inside it. A second
// kernel finishes the one segment in each tile that began in an earlier one, and the empty ones. No
// block waits for another.
#include "backend_cuda/fold/boundaries.cuh"
#include "backend_cuda/fold/pieces.cuh"
#include "backend_cuda/slots.h"

namespace pp
{
namespace
{

constexpr int finish_threads = 256;

template <class Op>
__global__ void __launch_bounds__(tile_threads, resident_tiles)
    reduce_tiles_kernel(const Fold<Op> fold, const Survey survey,
                        const Pieces<typename Op::Value> pieces)
{
    using T = typename Op::Value;
    __shared__ Tile<T> tile;
    __shared__ unsigned heads[tile_threads + 1];
    struct alignas(2 * sizeof(T)) RunBases {
        T run, group;
    };
    __shared__ RunBases run_bases[tile_threads];
    const Extent extent = start_segmented_load(fold, survey.offsets, tile);
    await_previous_kernel();
    const Boundaries<T> boundaries(survey, blockIdx.x);
    if (!survey.passed_or_report() || extent.begin >= extent.end)
        return tile.finish_load();

    const unsigned own_heads = boundaries.mark_heads(heads);
    tile.finish_load();
    const InnerBases<T> bases = inner_bases<Op>(total_of_run<true>(fold.op, tile, own_heads));
    run_bases[threadIdx.x] = {bases.run.value,
                              bases.run.has_head ? Op::neutral() : bases.group.value};
    if (threadIdx.x == 0)
        pieces.tile_totals[blockIdx.x] = bases.tile_total.value;
    __syncthreads();

    // What this writes for an empty or a crossing segment, the next kernel replaces.
    boundaries.for_each([&](int64_t s, unsigned end) {
        if (s == 0 || end == 0)
            return;
        const unsigned run = (end - 1) / Tile<T>::run_items, item = (end - 1) % Tile<T>::run_items;
        T total = tile.item(end - 1);
        if (!(heads[run] << (31 - item))) {
            const RunBases base = run_bases[run];
            total = Op::combine(base.group, Op::combine(base.run, total));
        }
        if (s == boundaries.first)
            pieces.tile_fronts[blockIdx.x] = total;
        store_result(fold.out, fold.out_size, s - 1, fold.op.leave(total));
    });
}

PP_DEVICE Crossing find_crossing(const Survey &survey, int64_t tile)
{
    const int64_t s = tile < survey.tiles ? survey.first_in_tile[tile] : 0;
    // The index is not to be trusted before the verdicts are read.
    if (s <= 0 || s > survey.offsets.count)
        return {tile};
    const bool ends_here = (survey.offsets[s] - 1) >> survey.tile_bits == tile;
    return {tile, survey.offsets[s - 1] >> survey.tile_bits, ends_here ? s - 1 : -1};
}

template <class Op>
PP_DEVICE void fill_empty_segments(const Fold<Op> &fold, const Survey &survey, int share, int part,
                                   int parts)
{
    if (!(survey.verdicts[share] & Survey::has_empty_segment))
        return;
    const int64_t end = min((share + 1) * survey.share, survey.offsets.count + 1);
#pragma unroll 4
    for (int64_t s = share * survey.share + part * finish_threads + threadIdx.x; s < end;
         s += parts * finish_threads)
        if (s && survey.offsets[s - 1] == survey.offsets[s])
            store_result(fold.out, fold.out_size, s - 1, bit_cast<typename Op::Value>(fold.empty));
}

// The grid has a whole number of blocks for each share of the survey.
template <class Op>
__global__ void __launch_bounds__(finish_threads)
    finish_kernel(const Fold<Op> fold, const Survey survey, const Pieces<typename Op::Value> pieces)
{
    // The survey has ended, or the kernel between would not have let this one start.
    const Crossing crossing =
        find_crossing(survey, int64_t(blockIdx.x) * finish_threads + threadIdx.x);
    const bool passed = survey.passed();
    await_previous_kernel();
    if (!passed)
        return;

    const auto total = join_pieces<Op>(pieces, crossing);
    if (crossing.segment >= 0)
        store_result(fold.out, fold.out_size, crossing.segment, fold.op.leave(total));
    fill_empty_segments(fold, survey, blockIdx.x % survey.shares, blockIdx.x / survey.shares,
                        gridDim.x / survey.shares);
}

template <class Op>
parprim_status run(Session &session, const pp_fold_args &args, Op op)
{
    using T = typename Op::Value;
    Survey survey(args.segments, args.n);
    survey.index_tiles(Tile<T>::items, args);
    Pieces<T> pieces;
    PP_TRY(take_scratch(session, [&](Layout &layout) {
        survey.arrange(layout);
        pieces.arrange(layout, survey.tiles);
    }));
    PP_TRY(survey.run(session, nullptr, 0));

    const Fold fold(op, args);
    PP_TRY(launch(session, reduce_tiles_kernel<Op>, {survey.tiles, tile_threads, Start::early},
                  fold, survey, pieces));
    // Enough blocks to fill the GPU when there are many segments and few items.
    const int64_t parts = std::max(ceil_div(ceil_div(survey.tiles, finish_threads), survey.shares),
                                   std::min<int64_t>(survey.share / finish_threads, 4));
    return launch(session, finish_kernel<Op>, {parts * survey.shares, finish_threads, Start::early},
                  fold, survey, pieces);
}

} // namespace

parprim_status segmented_reduce(pp_call *call, const pp_fold_args *args)
{
    return with_operator(*args, [&](auto op) { return run(Session::enqueuing(call), *args, op); });
}

} // namespace pp
