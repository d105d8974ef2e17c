// A block's part in a segmented scan or reduce. It takes a piece of the merge path, flags the heads
// in its tile, and scans the tile with those flags. The scan stores every item's result, and the
// reduce only each segment's last.
#pragma once

#include "backend_cuda/device/merge_path.cuh"
#include "backend_cuda/device/tile_scan.cuh"

namespace pp
{

// For all threads of the grid.
template <class AnyFold>
PP_DEVICE void scan_segments(const AnyFold &fold, const ValidatedOffsets &validated,
                             const TileStates &states)
{
    using Op = decltype(fold.op);
    using T = typename Op::Value;
    __shared__ Tile<T> tile;
    __shared__ PathPiece<Tile<T>::items> piece;
    // A main block without items goes on, since later ones wait for its state.
    if (!piece.find(validated) || (!piece.is_main && piece.extent.is_empty()))
        return;
    fold.start_load(tile, piece.tile, piece.extent);
    if (piece.is_main && !piece.extent.is_empty())
        prefetch_later_tile(fold, validated.offsets[validated.offsets.count]);
    piece.flag_heads(validated.offsets);
    tile.finish_load();

    // To the look-back, an overflow block is a scan of one tile.
    const unsigned heads = piece.heads[threadIdx.x];
    const Prefixes<Op> prefixes =
        await_prefixes<Op>(piece.is_main ? states : TileStates{}, piece.is_main ? blockIdx.x : 0,
                           total_of_run<false>(fold.op, tile, heads), Op::neutral());
    scan_run(fold.op, tile, prefixes, heads, fold.exclusive, bit_cast<T>(fold.empty));

    // In place, overflow blocks may overwrite the skipped items while this block reads them. That
    // changes none of its other results, because a head follows those items.
    Extent rest = piece.extent;
    if (!piece.skipped.is_empty()) {
        tile.store(fold.out, fold.out_size, piece.tile, {rest.begin, piece.skipped.begin});
        rest.begin = piece.skipped.end;
    }
    tile.store(fold.out, fold.out_size, piece.tile, rest);
}

// The block scan for a reduce, in shared memory. Few results are wanted, so the prefixes are added
// only on demand, and one warp finds them all with a lane for each group: CUB's raking block scan.
template <class Op>
class RakedPrefixes
{
    using T = typename Op::Value;
    using Chunk = typename Tile<T>::Chunk;
    static constexpr int groups = PP_SCAN_TILE_GROUPS, group_chunks = warp_size / Chunk::width;

  public:
    // For all threads of the block.
    PP_DEVICE void put(Total<T> run_total)
    {
        run(threadIdx.x) = run_total.value;
        runs_with_heads[warp_id()] = __ballot_sync(all_lanes, run_total.has_head);
    }

    // For one warp: turns the runs' totals into prefixes, and returns the tile's total.
    PP_DEVICE Total<T> rake()
    {
        const int group = lane_id();
        Total<T> total = {Op::neutral(), false};
        if (group < groups)
            total = rake_group(group);
        const Total<T> prefix = warp_prefix<Op, groups>(group, total);
        if (group < groups)
            group_prefixes[group] = prefix.value;
        total = append<Op>(prefix, total);
        return {__shfl_sync(all_lanes, total.value, groups - 1),
                bool(__shfl_sync(all_lanes, total.has_head, groups - 1))};
    }

    // Adds what comes before a run in its tile to a running value that follows no head in that run.
    PP_DEVICE T apply(unsigned index, T running)
    {
        const T in_group = Op::combine(run(index), running);
        const bool follows_head =
            runs_with_heads[index / warp_size] & lanes_below(index % warp_size);
        return follows_head ? in_group : Op::combine(group_prefixes[index / warp_size], in_group);
    }

  private:
    Chunk runs[groups][group_chunks + 1]; // padded against bank conflicts
    unsigned runs_with_heads[groups];
    T group_prefixes[groups];

    PP_DEVICE T &run(unsigned index)
    {
        return reinterpret_cast<T *>(runs[index / warp_size])[index % warp_size];
    }

    PP_DEVICE Total<T> rake_group(int group)
    {
        const unsigned heads = runs_with_heads[group];
        T sum = Op::neutral();
#pragma unroll
        for (int c = 0; c < group_chunks; c++) {
            Chunk chunk = runs[group][c];
#pragma unroll
            for (int i = 0; i < Chunk::width; i++) {
                const T total = chunk.items[i];
                chunk.items[i] = sum;
                sum = heads >> (c * Chunk::width + i) & 1 ? total : Op::combine(sum, total);
            }
            runs[group][c] = chunk;
        }
        return {sum, heads != 0};
    }
};

// For all threads of the grid.
template <class AnyFold>
PP_DEVICE void reduce_segments(const AnyFold &fold, const ValidatedOffsets &validated,
                               const TileStates &states)
{
    using Op = decltype(fold.op);
    using T = typename Op::Value;
    // A tensor copy's swizzle repeats after eight runs, counted from address 0.
    alignas(8 * PP_SCAN_RUN_BYTES) __shared__ Tile<T> tile;
    __shared__ PathPiece<Tile<T>::items> piece;
    __shared__ RakedPrefixes<Op> inner;
    // Unlike a scan's blocks, these seldom wait, and prefetching only slows them.
    if (!piece.find(validated))
        return;
    const T empty = bit_cast<T>(fold.empty);
    // A copy of the first segment's number would be spilled, which costs 5% of the time.
    const auto store = [&](int s, T result) {
        store_result(fold.out, fold.out_size, piece.first_segment + s, result);
    };
    if (piece.extent.is_empty()) {
#pragma unroll 1
        for (int s = threadIdx.x; s < piece.segments; s += tile_threads)
            store(s, empty);
        return;
    }

    fold.start_load(tile, piece.tile, piece.extent);
    piece.flag_heads(validated.offsets);
    fold.finish_load(piece.extent);
    inner.put(total_of_run<true>(fold.op, tile, piece.heads[threadIdx.x]));
    __syncthreads();

    // The last warp is the least likely to have segments to store, so it does the rest.
    const bool is_last_warp = threadIdx.x >= tile_threads - warp_size;
    Total<T> tile_total;
    if (is_last_warp) {
        tile_total = inner.rake();
        if (piece.is_main)
            publish_state(states.tiles + blockIdx.x, tile_total.value, tile_total.has_head);
    }
    __syncthreads();

    // What this tile adds to the segment that ends at a place.
    const auto total_before = [&](unsigned end) {
        const unsigned run = (end - 1) / Tile<T>::run_items, item = (end - 1) % Tile<T>::run_items;
        const T running = tile.item(end - 1);
        return piece.heads[run] << (31 - item) ? running : inner.apply(run, running);
    };
    piece.for_each_later_segment(validated.offsets, [&](int s, int begin, int end) {
        store(s, begin == end ? empty : fold.op.leave(total_before(end)));
    });
    if (!is_last_warp)
        return;
    if (lane_id() == 0 && piece.segments && piece.first.is_empty())
        store(0, empty);

    // Only the first segment can have begun in an earlier tile.
    TilePrefixes<Op> outer = {{Op::neutral()}, Op::neutral()};
    if (piece.is_main)
        outer = look_back_if<Op>(piece.segments && piece.first.begin < 0, states, blockIdx.x,
                                 tile_total);
    if (lane_id() == 0 && piece.segments && !piece.first.is_empty()) {
        const T in_span = Op::combine(outer.tile.value, total_before(piece.first.end));
        store(0, fold.op.leave(T(Op::combine(outer.carry, typename Op::Carry(in_span)))));
    }
}

} // namespace pp
