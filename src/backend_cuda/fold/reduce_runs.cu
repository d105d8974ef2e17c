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
// A thread holds its whole run in registers.
constexpr int resident_blocks = 4;

// Bit i is set if item i of this thread's run is a head.
template <class T>
PP_DEVICE unsigned heads_of_run(const Marks &marks, int64_t n)
{
    constexpr unsigned whole_run = all_lanes >> (warp_size - Tile<T>::run_items);
    const int64_t start = (int64_t(blockIdx.x) * tile_threads + threadIdx.x) * Tile<T>::run_items;
    if (start > n)
        return 0;
    const unsigned heads = marks.heads[start / warp_size] >> start % warp_size & whole_run;
    return n - start < Tile<T>::run_items ? heads | 1u << (n - start) : heads;
}

// The totals at a warp's heads, packed where its items were.
template <class T>
struct Totals {
    T *slots;
    unsigned own_first, count; // the place of this thread's first, and the warp's number

    PP_DEVICE Totals(Tile<T> &tile, unsigned heads)
        : slots(keep_in_register(reinterpret_cast<T *>(tile.chunks) + warp_id() * tile.group_items))
    {
        const unsigned own = __popc(heads), so_far = inclusive_sum_in_lanes<warp_size>(own);
        own_first = so_far - own;
        count = __shfl_sync(all_lanes, so_far, warp_size - 1);
    }

    // Permuted, so that lanes with equally many heads do not meet in one bank.
    PP_DEVICE T &operator[](unsigned i) const
    {
        return slots[i ^ i / Tile<T>::run_items % Tile<T>::run_items];
    }
};

// Packs the running value before each head, and returns the run's total.
template <class Op, class T>
PP_DEVICE Total<T> pack_run(Op op, Tile<T> &tile, unsigned heads, const Totals<T> &totals)
{
    typename Tile<T>::Chunk chunks[Tile<T>::run_chunks];
#pragma unroll
    for (int c = 0; c < Tile<T>::run_chunks; c++)
        chunks[c] = tile.own_chunk(c);
    __syncwarp();

    T running = Op::neutral();
    unsigned place = totals.own_first;
#pragma unroll
    for (int i = 0; i < Tile<T>::run_items; i++) {
        const T item = op.enter(chunks[i / tile.chunk_items].items[i % tile.chunk_items]);
        const bool is_head = heads >> i & 1;
        if (is_head)
            totals[place++] = running;
        running = is_head ? item : Op::combine(running, item);
    }
    return {running, heads != 0};
}

// The total at a run's first head takes in the earlier runs.
template <class Op, class T>
PP_DEVICE void add_bases(T &total, const InnerBases<T> &bases, T &tile_front)
{
    total = Op::combine(bases.run.has_head ? Op::neutral() : bases.group.value,
                        Op::combine(bases.run.value, total));
    if (!bases.run.has_head && !bases.group.has_head)
        tile_front = total;
}

template <class Op>
__global__ void __launch_bounds__(tile_threads, resident_blocks)
    reduce_tiles_kernel(const Fold<Op> fold, const Marks marks,
                        const Pieces<typename Op::Value> pieces, int64_t room)
{
    using T = typename Op::Value;
    __shared__ Tile<T> tile;
    fold.start_load(tile, 0, fold.n);
    await_previous_kernel();
    const int64_t heads_before = marks.heads_before[blockIdx.x];
    const unsigned heads = heads_of_run<T>(marks, fold.n);
    const Totals<T> totals(tile, heads);
    const int64_t first =
        heads_before + count_picks<PP_SCAN_TILE_GROUPS>(totals.count).in_earlier_warps - 1;
    tile.finish_load();

    const InnerBases<T> bases = inner_bases<Op>(pack_run(fold.op, tile, heads, totals));
    if (heads)
        add_bases<Op>(totals[totals.own_first], bases, pieces.tile_fronts[blockIdx.x]);
    if (threadIdx.x == 0)
        pieces.tile_totals[blockIdx.x] = bases.tile_total.value;
    __syncwarp();

    with_output_type<T>(fold.out_size, [&](auto type) {
        store_picks(static_cast<decltype(type) *>(fold.out), first, totals.count, room,
                    [&](int i) { return fold.op.leave(totals[i]); });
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
