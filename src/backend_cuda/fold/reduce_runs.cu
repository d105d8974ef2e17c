// A segmented reduce whose segments are marked by bits. Each head writes the total of the segment
// before it, and one more head follows the last item. A tile's first head has only a piece of its
// total, which a second kernel completes.
#include "backend_cuda/fold/reduce_runs.cuh"

#include "backend_cuda/fold/bases.cuh"
#include "backend_cuda/fold/picks.cuh"

namespace pp
{
namespace
{

constexpr int finish_threads = 256;

// The heads of a warp's group, as rows of one item for each lane.
template <class T>
struct HeadRows {
    static constexpr int rows = Tile<T>::group_items / warp_size;
    static constexpr int runs_per_row = warp_size / Tile<T>::run_items;
    unsigned own = 0; // lane r has row r

    PP_DEVICE HeadRows(const Marks &marks, int64_t n)
    {
        const int64_t row =
            (int64_t(blockIdx.x) * PP_SCAN_TILE_GROUPS + warp_id()) * rows + lane_id();
        if (lane_id() < rows && row <= n / warp_size)
            own = marks.heads[row] | (row == n / warp_size) << n % warp_size;
    }

    PP_DEVICE unsigned row(int index) const { return __shfl_sync(all_lanes, own, index); }

    PP_DEVICE unsigned of_own_run() const
    {
        constexpr unsigned whole_run = all_lanes >> (warp_size - Tile<T>::run_items);
        return row(lane_id() / runs_per_row) >> lane_id() % runs_per_row * Tile<T>::run_items &
               whole_run;
    }
};

// The total at a run's first head takes in the earlier runs.
template <class Op, class T>
PP_DEVICE void add_bases(Tile<T> &tile, unsigned heads, const InnerBases<T> &bases, T *tile_front)
{
    if (!heads)
        return;
    T &total = tile.item(threadIdx.x * Tile<T>::run_items + __ffs(heads) - 1);
    total = Op::combine(bases.run.has_head ? Op::neutral() : bases.group.value,
                        Op::combine(bases.run.value, total));
    if (!bases.run.has_head && !bases.group.has_head)
        *tile_front = total;
}

// Packs the totals at the heads into the front of the warp's group. Each lands in a row that has
// been read.
template <class Op, class T>
PP_DEVICE Picks<T> pick_totals(Op op, Tile<T> &tile, const HeadRows<T> &heads)
{
    constexpr int batch = 4; // rows in flight
    const int start = warp_id() * Tile<T>::group_items;
    Picks<T> picks(reinterpret_cast<T *>(tile.chunks) + start);
    const unsigned rows_with_heads = __ballot_sync(all_lanes, heads.own);
    __syncwarp();
#pragma unroll 2
    for (int first = 0; first < heads.rows; first += batch) {
        if (!(rows_with_heads >> first & lanes_below(batch)))
            continue;
        T totals[batch];
#pragma unroll
        for (int i = 0; i < batch; i++)
            totals[i] = tile.item(start + (first + i) * warp_size + lane_id());
        __syncwarp();
#pragma unroll
        for (int i = 0; i < batch; i++) {
            const unsigned mask = heads.row(first + i);
            picks.add(mask, mask >> lane_id() & 1, op.leave(totals[i]));
        }
    }
    return picks;
}

template <class Op>
__global__ void __launch_bounds__(tile_threads, resident_tiles)
    reduce_tiles_kernel(const Fold<Op> fold, const Marks marks,
                        const Pieces<typename Op::Value> pieces, int64_t room)
{
    using T = typename Op::Value;
    __shared__ Tile<T> tile;
    fold.start_load(tile, 0, fold.n);
    await_previous_kernel();
    const HeadRows<T> heads(marks, fold.n);
    const int64_t heads_before = marks.heads_before[blockIdx.x];
    const unsigned own_heads = heads.of_own_run();
    tile.finish_load();

    const InnerBases<T> bases =
        inner_bases<Op>(total_of_run<Keep::running_before>(fold.op, tile, own_heads));
    add_bases<Op>(tile, own_heads, bases, pieces.tile_fronts + blockIdx.x);
    if (threadIdx.x == 0)
        pieces.tile_totals[blockIdx.x] = bases.tile_total.value;

    const Picks<T> picks = pick_totals(fold.op, tile, heads);
    const int64_t first =
        heads_before + count_picks<PP_SCAN_TILE_GROUPS>(picks.count).in_earlier_warps - 1;
    with_output_type<T>(fold.out_size, [&](auto type) {
        picks.store(static_cast<decltype(type) *>(fold.out), first, room);
    });
}

// The segment before a tile's first head began in the last earlier tile that has a head. That is
// seldom far, so the search gallops.
PP_DEVICE Crossing find_crossing(const Marks &marks, int64_t tile)
{
    if (tile == 0 || tile >= marks.tiles)
        return {tile};
    const int64_t *const before = marks.heads_before, count = before[tile];
    if (tile + 1 < marks.tiles && before[tile + 1] == count)
        return {tile};

    int64_t after = tile, step = 1;
    for (; step < after && before[after - step] == count; step *= 2)
        after -= step;
    while (step /= 2)
        if (step < after && before[after - step] == count)
            after -= step;
    return {tile, after - 1, count - 1};
}

template <class Op>
__global__ void __launch_bounds__(finish_threads)
    finish_kernel(const Fold<Op> fold, const Marks marks, const Pieces<typename Op::Value> pieces,
                  int64_t room)
{
    // The marks are whole, or the kernel between would not have let this one start.
    const Crossing crossing =
        find_crossing(marks, int64_t(blockIdx.x) * finish_threads + threadIdx.x);
    await_previous_kernel();
    const auto total = join_pieces<Op>(pieces, crossing);
    if (crossing.segment >= 0 && crossing.segment < room)
        store_result(fold.out, fold.out_size, crossing.segment, fold.op.leave(total));
}

} // namespace

void RunReduction::arrange(Layout &layout, const pp_fold_args &args)
{
    const int tile_items =
        pp_type_size(args.out_type) == 8 ? Tile<uint64_t>::items : Tile<uint32_t>::items;
    marks.tile_bits = __builtin_ctz(tile_items);
    marks.tiles = args.n / tile_items + 1;
    marks.heads = layout.add<unsigned>(args.n / warp_size + 1);
    marks.heads_before = layout.add<int64_t>(marks.tiles);
    pieces.arrange(layout, marks.tiles);
}

parprim_status RunReduction::run(const Session &session, const pp_fold_args &args,
                                 int64_t room) const
{
    return with_operator(args, [&](auto op) {
        using Op = decltype(op);
        using T = typename Op::Value;
        const Fold fold(op, args);
        const Pieces<T> typed = {reinterpret_cast<T *>(pieces.tile_totals),
                                 reinterpret_cast<T *>(pieces.tile_fronts)};
        PP_TRY(launch(session, reduce_tiles_kernel<Op>, {marks.tiles, tile_threads, Start::early},
                      fold, marks, typed, room));
        if (marks.tiles == 1)
            return parprim_status(PARPRIM_OK);
        return launch(session, finish_kernel<Op>,
                      {ceil_div(marks.tiles, finish_threads), finish_threads, Start::early}, fold,
                      marks, typed, room);
    });
}

} // namespace pp
