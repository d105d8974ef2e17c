// A block's part in a single-pass scan: it loads a tile, totals each run, gets the runs' prefixes
// from the block scan and the decoupled look-back, scans each run, and stores the tile.
#pragma once

#include "backend_cuda/device/look_back.cuh"

namespace pp
{

// All that comes before a run, as the four terms of the float order. A term that lies before the
// run's nearest head is neutral.
template <class Op>
struct Prefixes {
    using T = typename Op::Value;
    using Carry = typename Op::Carry;
    T run, group, tile;
    Carry carry;

    PP_DEVICE T apply(T running) const
    {
        const T in_span = Op::combine(tile, Op::combine(group, Op::combine(run, running)));
        return T(Op::combine(carry, Carry(in_span)));
    }
};

// For all threads of the block.
template <class Op, class T>
PP_DEVICE Prefixes<Op> await_prefixes(const TileStates &states, int64_t tile, Total<T> run_total,
                                      typename Op::Carry seed, T first_prefix = Op::neutral())
{
    const BlockPrefixes<T> inner = block_prefixes<Op>(run_total);
    const TilePrefixes<Op> outer =
        look_back<Op>(states, tile, inner.tile_total, seed, first_prefix);
    const bool has_group = !inner.run.has_head, has_tile = has_group && !inner.group.has_head;
    return {inner.run.value, has_group ? inner.group.value : Op::neutral(),
            has_tile ? outer.tile.value : Op::neutral(),
            has_tile && !outer.tile.has_head ? outer.carry : typename Op::Carry(Op::neutral())};
}

// Replaces this thread's run by its scan. An exclusive scan writes `empty` at each head.
template <class Op, class T>
PP_DEVICE void scan_run(Op op, Tile<T> &tile, const Prefixes<Op> &prefixes, unsigned heads,
                        bool exclusive, T empty)
{
    T running = Op::neutral(), previous = op.leave(prefixes.apply(running));
#pragma unroll
    for (int c = 0; c < Tile<T>::run_chunks; c++) {
        typename Tile<T>::Chunk chunk = tile.own_chunk(c);
#pragma unroll
        for (int i = 0; i < Tile<T>::chunk_items; i++) {
            const int index = c * Tile<T>::chunk_items + i;
            const bool is_head = heads >> index & 1, follows_head = heads << (31 - index);
            const T item = op.enter(chunk.items[i]);
            running = is_head ? item : Op::combine(running, item);
            const T result = op.leave(follows_head ? running : prefixes.apply(running));
            chunk.items[i] = !exclusive ? result : is_head ? empty : previous;
            previous = result;
        }
        tile.own_chunk(c) = chunk;
    }
}

// The arguments of a kernel that folds by tiles. pp_fold_args describes them.
template <class Op>
struct Fold {
    Op op;
    const void *in;
    void *out;
    int64_t n;
    uint64_t seed, empty;
    Storage input;
    uint8_t out_size;
    bool exclusive, resumes;
    double carry, tile_prefix;

    PP_HOST_DEVICE int64_t tiles() const { return ceil_div(n, Tile<typename Op::Value>::items); }

    PP_DEVICE void start_load(Tile<typename Op::Value> &tile, int64_t index, Extent extent) const
    {
        tile.template start_load<Op>(in, input, index, extent);
    }

    PP_DEVICE void finish_load(Extent) const { Tile<typename Op::Value>::finish_load(); }
};

// For all threads of a block that loads the tile of its own number. Only items before `end` exist.
template <class AnyFold>
PP_DEVICE void prefetch_later_tile(const AnyFold &fold, int64_t end)
{
    using Later = Tile<typename decltype(fold.op)::Value>;
    if (const int64_t later = int64_t(blockIdx.x) + prefetched_tiles; threadIdx.x == 0)
        Later::prefetch(fold.in, fold.input.size, later, Later::extent(later, 0, end));
}

// Starts the load of this block's tile of the whole array.
template <class AnyFold, class T>
PP_DEVICE Extent start_own_tile(const AnyFold &fold, Tile<T> &tile)
{
    const Extent extent = tile.extent(blockIdx.x, 0, fold.n);
    fold.start_load(tile, blockIdx.x, extent);
    prefetch_later_tile(fold, fold.n);
    return extent;
}

// For all threads of the grid: a scan without segments.
template <class AnyFold>
PP_DEVICE void scan_tile(const AnyFold &fold, const TileStates &states)
{
    using Op = decltype(fold.op);
    using T = typename Op::Value;
    __shared__ Tile<T> tile;
    const Op op = fold.op;

    const Extent extent = start_own_tile(fold, tile);
    tile.finish_load();
    using Carry = typename Op::Carry;
    const bool resumes = std::is_floating_point_v<T> && fold.resumes;
    const Prefixes<Op> prefixes =
        await_prefixes<Op>(states, blockIdx.x, total_of_run<false>(op, tile, 0),
                           resumes ? Carry(fold.carry) : Carry(op.enter(bit_cast<T>(fold.seed))),
                           resumes ? T(fold.tile_prefix) : Op::neutral());
    scan_run(op, tile, prefixes, 0, fold.exclusive, T());
    if (fold.exclusive && blockIdx.x == 0 && threadIdx.x == 0)
        tile.item(0) = op.leave(op.enter(bit_cast<T>(fold.empty)));
    tile.store(fold.out, fold.out_size, blockIdx.x, extent);
}

} // namespace pp
