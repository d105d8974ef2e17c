// Divides a segmented call's work among blocks, so that neither items nor segments can crowd one.
//
// The method is the merge-path division of Merrill and Garland ("Merge-based Parallel Sparse
// Matrix-Vector Multiplication", 2016), in which each item and each segment's end is a unit of
// work. They cut the path into equal lengths. Here the float order fixes the tiles of items, so the
// path is cut at each tile, and again after a limit on the segments that end in it. Only empty
// segments can pass that limit, and the validation's index of tiles takes the place of the search
// for each cut.
//
// So the grid has a main block for each tile, followed by overflow blocks. An overflow block's
// segments lie wholly inside one tile, so it needs nothing from any other block.
#pragma once

#include "backend_cuda/device/grid.cuh"
#include "backend_cuda/device/offsets.cuh"
#include "backend_cuda/device/tile.cuh"

namespace pp
{

// A warp reads 32 offsets at a time, which give it 31 segments.
constexpr int warp_segments = warp_size - 1,
              stripe_segments = tile_threads / warp_size * warp_segments;
constexpr int batch_stripes = 8; // loads in flight
// This is above a tile's items, so that segments of about one item each do not overflow.
constexpr int most_block_segments = 5 * batch_stripes * stripe_segments;

// A block's piece of the path, in shared memory: consecutive segments that end in one tile. A place
// is a position counted from the tile's start, and -1 stands for any before the tile.
//
// One warp does the 64-bit arithmetic for the whole block. Repeated in each warp, it would take
// more instructions than reducing the tile.
template <int TileItems>
struct PathPiece {
    static constexpr int run_items = TileItems / tile_threads;

    // ---- Set by find ----
    bool exists, is_main;
    int segments;
    int64_t tile, first_segment;
    // The segment that goes on into the next tile. A main block needs its head too.
    int64_t tail_segment;
    // The items to load: a main block's are all that the tile has inside any segment.
    Extent extent;

    // ---- Set by flag_heads ----
    // The first segment, which may begin before the tile, and the items left to overflow blocks.
    Extent first, skipped;
    // A word for each thread's run, with a bit set where a segment that has items begins.
    unsigned heads[tile_threads];

    // For all threads of the block. Waits for the validation, and reports its fault. False if the
    // block has nothing to do.
    PP_DEVICE bool find(const ValidatedOffsets &validated)
    {
        heads[threadIdx.x] = 0;
        await_previous_kernel();
        if (warp_id() == 0) {
            const bool has_tile = blockIdx.x < validated.tiles;
            is_main = has_tile;
            exists = has_tile ? find_main(validated) : find_overflow(validated);
        }
        __syncthreads();
        return exists;
    }

    // For all threads of the block. Also calls note(place, s) for each head, where s counts from
    // the first segment, and is `segments` for the tail's head.
    template <class Note>
    PP_DEVICE void flag_heads(const Offsets &offsets, Note note)
    {
        const auto flag = [&](unsigned at, int s) {
            atomicOr(&heads[at / run_items], 1u << at % run_items);
            note(at, s);
        };
        if (threadIdx.x >= tile_threads - warp_size)
            read_outer_places(offsets, flag);
        for_each_later_segment(offsets, [&](int s, int begin, int end) {
            if (begin != end)
                flag(begin, s);
        });
        __syncthreads();
    }

    PP_DEVICE void flag_heads(const Offsets &offsets)
    {
        flag_heads(offsets, [](unsigned, int) {});
    }

    // For all threads of the block, which share the calls of visit(s, begin, end) for the segments
    // after the first. Those lie inside the tile, so the low 32 bits of their offsets give their
    // places.
    template <class Visit>
    PP_DEVICE void for_each_later_segment(const Offsets &offsets, Visit visit) const
    {
        const int count = segments;
#pragma unroll 1
        for (int start = 1 + warp_id() * warp_segments; start < count;
             start += batch_stripes * stripe_segments) {
            const int size = offsets.is_wide() ? 8 : 4;
            const char *const data = static_cast<const char *>(offsets.data) + first_segment * size;
            const uint32_t origin = uint32_t(tile) * TileItems + offsets.base;
            const int own = start + lane_id();
            uint32_t loaded[batch_stripes];
#pragma unroll
            for (int i = 0; i < batch_stripes; i++)
                loaded[i] = __ldg(reinterpret_cast<const uint32_t *>(
                    data + unsigned(min(own + i * stripe_segments, count) * size)));
#pragma unroll
            for (int i = 0; i < batch_stripes && start + i * stripe_segments < count; i++) {
                const int s = own + i * stripe_segments, begin = loaded[i] - origin;
                const int end = __shfl_down_sync(all_lanes, begin, 1);
                if (lane_id() < warp_segments && s < count)
                    visit(s, begin, end);
            }
        }
    }

  private:
    PP_DEVICE bool find_main(const ValidatedOffsets &validated)
    {
        const int64_t from = validated.first_segment[blockIdx.x],
                      to = validated.first_segment[blockIdx.x + 1];
        const int64_t begin = validated.offsets[0],
                      end = validated.offsets[validated.offsets.count];
        tile = blockIdx.x;
        first_segment = from, tail_segment = to;
        segments = min(to - from, int64_t(most_block_segments));
        extent = extent_in_tile<TileItems>(blockIdx.x, begin, end);
        return validated.passed_or_report();
    }

    // Each overflow block looks at a fixed range of the segments, and takes those that their main
    // block leaves. These can only be of the tile in which the range's first segment ends.
    PP_DEVICE bool find_overflow(const ValidatedOffsets &validated)
    {
        const int64_t range = (blockIdx.x - validated.tiles) * most_block_segments;
        const int64_t own_tile = validated.tile_of_end(validated.offsets[range + 1]);
        if (!validated.passed_or_report())
            return false;
        const int64_t from = max(range, validated.first_segment[own_tile] + most_block_segments);
        const int64_t to = min(range + most_block_segments, validated.first_segment[own_tile + 1]);
        if (from >= to)
            return false;
        tile = own_tile;
        first_segment = from, tail_segment = to;
        segments = to - from;
        extent =
            extent_in_tile<TileItems>(own_tile, validated.offsets[from], validated.offsets[to]);
        return true;
    }

    // For one warp, whose first four lanes read an offset each. These offsets may lie far outside
    // the tile, so all their bits count.
    template <class Flag>
    PP_DEVICE void read_outer_places(const Offsets &offsets, Flag flag)
    {
        const int lane = lane_id();
        const int64_t s =
            lane > 2 ? tail_segment : first_segment + (lane == 2 ? segments : min(lane, segments));
        const int place = min(max(offsets[s] - tile * TileItems, int64_t(-1)), int64_t(TileItems));
        const int next = __shfl_down_sync(all_lanes, place, 1);
        if (lane == 0)
            first = {place, next};
        if (lane == 2)
            skipped = {place, next};
        const bool is_head = lane == 0 ? place != next : lane == 3 && is_main;
        if (is_head && unsigned(place) < TileItems)
            flag(place, lane == 0 ? 0 : segments);
    }
};

} // namespace pp
