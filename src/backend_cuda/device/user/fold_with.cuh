// A block's part in a scan or a segmented reduce with a user's operator. Every such call is one
// scan of a tile, by Brent and Kung's method at each level: a run, a warp, the block.
// device/user/subtrees.cuh has the steps between lanes and between tiles.
#pragma once

#include "backend_cuda/device/merge_path.cuh"
#include "backend_cuda/device/user/runs.cuh"
#include "backend_cuda/device/user/subtrees.cuh"

namespace pp
{

// pp_fold_with_args describes these.
struct UserFold {
    static constexpr int most_item_bytes = 128;

    void *out;
    int64_t n;
    bool exclusive;
    TreeStates states;
    const void *value_address; // of `init` or `if_empty`, or null if the host has put it below
    alignas(16) char value_bytes[most_item_bytes];

    template <class T>
    PP_DEVICE T value() const
    {
        T value;
        if (value_address)
            memcpy(&value, value_address, sizeof(T));
        else
            memcpy(&value, value_bytes, sizeof(T));
        return value;
    }
};

// In shared memory.
template <class Op, class T = typename Op::Item>
class TileScan
{
    static constexpr int warps = tile_threads / warp_size;

  public:
    static constexpr int run_items = Runs<T>::run_items, items = Runs<T>::items;
    Runs<T> runs;

    // The items of this thread's run that lie in an extent, as bits.
    static PP_DEVICE unsigned bits_of(Extent extent)
    {
        const auto below = [](int at) {
            return lanes_below(min(max(at - int(threadIdx.x) * run_items, 0), run_items));
        };
        return below(extent.end) & ~below(extent.begin);
    }

    // For all threads of the block, once the runs are loaded: publishes the tile's total, and
    // turns each item into its result.
    PP_DEVICE void scan(const UserFold &fold, const TreeStates &states, unsigned tile,
                        unsigned heads)
    {
        Total<T> run = sweep_up<0, run_items>(heads);
        sweep_lanes_up<Op, warp_size>(run);
        if (lane_id() == warp_size - 1)
            groups[warp_id()] = run;
        __syncthreads();

        Total<T> group = groups[lane_id() % warps], total = group;
        if (warp_id() == 0) {
            sweep_lanes_up<Op, warps>(group);
            total = {value_of_lane(group.value, warps - 1),
                     bool(__shfl_sync(all_lanes, group.has_head, warps - 1))};
        }
        earlier.look_back(states, tile, total);
        __syncthreads();

        if (warp_id() == 0) {
            // Without `init`, the first subtree has a head, and nothing is combined into it.
            Total<T> before = {fold.exclusive ? fold.value<T>() : total.value, true};
            earlier.find_prefixes(tile, before, total);
            sweep_lanes_down<Op, warps>(group, before.value, total.value);
            if (lane_id() <= warps)
                prefixes[lane_id() < warps ? lane_id() + 1 : 0] =
                    lane_id() < warps ? group.value : before.value;
        }
        __syncthreads();

        sweep_lanes_down<Op, warp_size>(run, prefixes[warp_id()], prefixes[warp_id() + 1]);
        const T neighbour = value_of_lane(run.value, max(lane_id() - 1, 0));
        sweep_down<0, run_items>(lane_id() ? neighbour : prefixes[warp_id()], heads,
                                 fold.exclusive);
        if (!fold.exclusive)
            runs.set(own(run_items - 1), run.value);
    }

  private:
    Total<T> groups[warps];
    T prefixes[warps + 1];
    EarlierSubtrees<Op> earlier;

    static PP_DEVICE unsigned own(int item) { return threadIdx.x * run_items + item; }

    // Totals `Count` items of this thread's run. Each left half's total replaces its last item.
    template <int First, int Count>
    PP_DEVICE Total<T> sweep_up(unsigned heads)
    {
        if constexpr (Count == 1) {
            return {runs.get(own(First)), bool(heads >> First & 1)};
        } else {
            const Total<T> left = sweep_up<First, Count / 2>(heads);
            if constexpr (Count > 2)
                runs.set(own(First + Count / 2 - 1), left.value);
            return join<Op>(left, sweep_up<First + Count / 2, Count / 2>(heads));
        }
    }

    // Given the prefix at `First`, leaves the results of those items, but for an inclusive last.
    template <int First, int Count>
    PP_DEVICE void sweep_down(const T &before, unsigned heads, bool exclusive)
    {
        if constexpr (Count == 1) {
            if (exclusive)
                runs.set(own(First), before);
        } else {
            constexpr int middle = First + Count / 2;
            T prefix = runs.get(own(middle - 1));
            if (!(heads >> First & lanes_below(Count / 2)))
                prefix = Op::combine(before, prefix);
            if (!exclusive)
                runs.set(own(middle - 1), prefix);
            sweep_down<First, Count / 2>(before, heads, exclusive);
            sweep_down<middle, Count / 2>(prefix, heads, exclusive);
        }
    }
};

// ---- Without segments ----

template <class Op, class Source>
PP_DEVICE void scan_with(const UserFold &fold, Op, const Source &source)
{
    using T = typename Op::Item;
    __shared__ TileScan<Op> tile;
    const int64_t start = int64_t(blockIdx.x) * tile.items;
    const Extent extent = extent_in_tile<TileScan<Op>::items>(blockIdx.x, 0, fold.n);
    tile.runs.load(source, start, extent);
    const bool is_first = !fold.exclusive && blockIdx.x == 0 && threadIdx.x == 0;
    tile.scan(fold, fold.states, blockIdx.x, ~tile.bits_of(extent) | is_first);
    tile.runs.store(static_cast<T *>(fold.out) + start, extent);
}

// ---- With segments ----

// In shared memory.
template <class Op>
struct PieceScan {
    TileScan<Op> tile;
    PathPiece<TileScan<Op>::items> piece;

    // For all threads of the block: finds its piece, and loads and scans the tile. False if it has
    // none. To the look-back, an overflow block is a scan of one tile.
    template <class Source>
    PP_DEVICE bool run(const UserFold &fold, const Source &source,
                       const ValidatedOffsets &validated)
    {
        if (!piece.find(validated))
            return false;
        tile.runs.load(source, piece.tile * tile.items, piece.extent);
        piece.flag_heads(validated.offsets);
        const unsigned unused = ~tile.bits_of(piece.extent) | tile.bits_of(piece.skipped);
        tile.scan(fold, piece.is_main ? fold.states : TreeStates{}, piece.is_main ? blockIdx.x : 0,
                  piece.heads[threadIdx.x] | unused);
        return true;
    }
};

template <class Op, class Source>
PP_DEVICE void scan_segments_with(const UserFold &fold, Op, const Source &source,
                                  const ValidatedOffsets &validated)
{
    using T = typename Op::Item;
    __shared__ PieceScan<Op> scan;
    if (!scan.run(fold, source, validated))
        return;
    auto &tile = scan.tile;
    const auto &piece = scan.piece;
    T *const out = static_cast<T *>(fold.out) + piece.tile * tile.items;
    Extent rest = piece.extent;
    if (!piece.skipped.is_empty()) {
        tile.runs.store(out, {rest.begin, piece.skipped.begin});
        rest.begin = piece.skipped.end;
    }
    tile.runs.store(out, rest);
}

template <class Op, class Source>
PP_DEVICE void reduce_segments_with(const UserFold &fold, Op, const Source &source,
                                    const ValidatedOffsets &validated)
{
    using T = typename Op::Item;
    __shared__ PieceScan<Op> scan;
    if (!scan.run(fold, source, validated))
        return;
    auto &tile = scan.tile;
    const auto &piece = scan.piece;
    __syncthreads();
    const auto store = [&](int s, int begin, int end) {
        static_cast<T *>(fold.out)[piece.first_segment + s] =
            begin >= end ? fold.value<T>() : tile.runs.get(end - 1);
    };
    piece.for_each_later_segment(validated.offsets, store);
    if (threadIdx.x == 0 && piece.segments)
        store(0, piece.first.begin, piece.first.end);
}

} // namespace pp
