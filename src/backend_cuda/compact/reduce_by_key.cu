// The values' half of parprim_reduce_by_key: the total of each run, with floats in the fixed order.
//
// The method is a segmented reduce by head flags, with a fix-up kernel for the runs that cross
// tiles. Each head writes the total of the run before it, and one more head follows the last item.
// CUB's ReduceByKey reads keys and values in one kernel. Here unique.cu reads the keys first, so
// that no kernel is compiled for both a type of key and an operator.
#include "backend_cuda/common/tile_scan.cuh"
#include "backend_cuda/compact/reduce_by_key.cuh"
#include "backend_cuda/device/select.cuh"

namespace pp
{
namespace
{

// A thread holds its whole run in registers.
constexpr int resident_blocks = 4;

// Bit i is set if item i of this thread's run is a head.
template <class T>
PP_DEVICE unsigned heads_of_run(const HeadFlags &flags, int64_t n)
{
    constexpr unsigned whole_run = all_lanes >> (warp_size - Tile<T>::run_items);
    const int64_t start = (int64_t(blockIdx.x) * tile_threads + threadIdx.x) * Tile<T>::run_items;
    if (start > n)
        return 0;
    const unsigned heads = flags.heads[start / warp_size] >> start % warp_size & whole_run;
    return n - start < Tile<T>::run_items ? heads | 1u << (n - start) : heads;
}

// The totals at a warp's heads, packed where its items were.
template <class T>
struct Totals {
    T *packed;
    unsigned own_first, count; // the place of this thread's first, and the warp's number

    PP_DEVICE Totals(Tile<T> &tile, unsigned heads)
        : packed(
              keep_in_register(reinterpret_cast<T *>(tile.chunks) + warp_id() * tile.group_items))
    {
        const unsigned own = __popc(heads), so_far = inclusive_sum_in_lanes<warp_size>(own);
        own_first = so_far - own;
        count = __shfl_sync(all_lanes, so_far, warp_size - 1);
    }

    // Swizzled, so that lanes with equally many heads do not meet in one bank.
    PP_DEVICE T &operator[](unsigned i) const
    {
        return packed[i ^ i / Tile<T>::run_items % Tile<T>::run_items];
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
PP_DEVICE void add_prefixes(T &total, const BlockPrefixes<T> &prefixes, T &tile_front)
{
    total = Op::combine(prefixes.run.has_head ? Op::neutral() : prefixes.group.value,
                        Op::combine(prefixes.run.value, total));
    if (!prefixes.run.has_head && !prefixes.group.has_head)
        tile_front = total;
}

template <class Op>
__global__ void __launch_bounds__(tile_threads, resident_blocks)
    reduce_tiles_kernel(const Fold<Op> fold, const HeadFlags flags,
                        const TilePartials<typename Op::Value> partials, int64_t room)
{
    using T = typename Op::Value;
    __shared__ Tile<T> tile;
    start_own_tile(fold, tile);
    await_previous_kernel();
    const int64_t heads_before = flags.heads_before[blockIdx.x];
    const unsigned heads = heads_of_run<T>(flags, fold.n);
    const Totals<T> totals(tile, heads);
    const int64_t first =
        heads_before + count_selected<PP_SCAN_TILE_GROUPS>(totals.count).in_earlier_warps - 1;
    tile.finish_load();

    const BlockPrefixes<T> prefixes = block_prefixes<Op>(pack_run(fold.op, tile, heads, totals));
    if (heads)
        add_prefixes<Op>(totals[totals.own_first], prefixes, partials.tile_fronts[blockIdx.x]);
    if (threadIdx.x == 0)
        partials.tile_totals[blockIdx.x] = prefixes.tile_total.value;
    __syncwarp();

    with_output_type<T>(fold.out_size, [&](auto type) {
        store_selected(static_cast<decltype(type) *>(fold.out), first, totals.count, room,
                       [&](int i) { return fold.op.leave(totals[i]); });
    });
}

// The segment before a tile's first head began in the last earlier tile that has a head. That is
// seldom far, so the search gallops.
PP_DEVICE Crossing find_crossing(const HeadFlags &flags, int64_t tile)
{
    if (tile == 0 || tile >= flags.tiles)
        return {tile};
    const int64_t *const before = flags.heads_before, count = before[tile];
    if (tile + 1 < flags.tiles && before[tile + 1] == count)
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
__global__ void __launch_bounds__(fix_up_threads)
    fix_up_kernel(const Fold<Op> fold, const HeadFlags flags,
                  const TilePartials<typename Op::Value> partials, int64_t room)
{
    // The flags are complete: the kernel before this one waited for them before it let this start.
    const Crossing crossing =
        find_crossing(flags, int64_t(blockIdx.x) * fix_up_threads + threadIdx.x);
    await_previous_kernel();
    const auto total = crossing_total<Op>(partials, crossing);
    if (crossing.segment >= 0 && crossing.segment < room)
        store_result(fold.out, fold.out_size, crossing.segment, fold.op.leave(total));
}

} // namespace

void ValueReduction::arrange(Layout &layout, const pp_fold_args &args)
{
    const int tile_items =
        pp_type_size(args.out_type) == 8 ? Tile<uint64_t>::items : Tile<uint32_t>::items;
    flags.tile_bits = __builtin_ctz(tile_items);
    flags.tiles = args.n / tile_items + 1;
    flags.heads = layout.add<unsigned>(args.n / warp_size + 1);
    flags.heads_before = layout.add<int64_t>(flags.tiles);
    partials = {layout.add<uint64_t>(flags.tiles), layout.add<uint64_t>(flags.tiles)};
}

parprim_status ValueReduction::run(const Session &session, const pp_fold_args &args,
                                   int64_t room) const
{
    return with_operator(args, [&](auto op) {
        using Op = decltype(op);
        using T = typename Op::Value;
        const auto fold = make_fold(op, args);
        const TilePartials<T> typed = {reinterpret_cast<T *>(partials.tile_totals),
                                       reinterpret_cast<T *>(partials.tile_fronts)};
        PP_TRY(launch(session, reduce_tiles_kernel<Op>, {flags.tiles, tile_threads, Start::early},
                      fold, flags, typed, room));
        if (flags.tiles == 1)
            return parprim_status(PARPRIM_OK);
        return launch(session, fix_up_kernel<Op>,
                      {ceil_div(flags.tiles, fix_up_threads), fix_up_threads, Start::early}, fold,
                      flags, typed, room);
    });
}

} // namespace pp
