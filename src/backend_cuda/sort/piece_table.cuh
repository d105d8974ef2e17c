// The bucket counts of the giants that several blocks share.
//
// Each block has two pieces here: one that continues a giant and one that begins one, either of
// which may be empty. In that order, a giant's pieces are neighbours, so one running sum over all
// pieces gives every giant its totals by subtraction.
#pragma once

#include <cooperative_groups.h>

#include "backend_cuda/sort/buckets.cuh"

namespace pp
{

constexpr int most_partition_blocks = 512;

// For the whole grid. Thread b of each block brings the counts of bucket b in its two pieces.
__device__ __noinline__ inline void share_counts(PieceTable table, uint2 own_counts)
{
    if (threadIdx.x < bucket_count)
        table.counts[threadIdx.x * gridDim.x + blockIdx.x] = own_counts;
    cooperative_groups::this_grid().sync();

    constexpr int most_rounds = most_partition_blocks / warp_size;
    for (int bucket = warp_id() * gridDim.x + blockIdx.x; bucket < bucket_count;
         bucket += partition_warps * gridDim.x) {
        const int rounds = ceil_div(gridDim.x, warp_size), first = lane_id() * rounds;
        const int own = min(rounds, int(gridDim.x) - first), at = bucket * gridDim.x + first;
        uint2 counts[most_rounds];
        uint64_t total = 0;
#pragma unroll
        for (int i = 0; i < most_rounds; i++)
            counts[i] = i < own ? __ldcg(table.counts + at + i) : uint2{};
        for (const uint2 pair : counts)
            total += pair.x + uint64_t(pair.y);
        uint64_t sum = inclusive_sum_in_lanes<warp_size>(total) - total;
#pragma unroll
        for (int i = 0; i < most_rounds; i++) {
            if (i < own)
                table.sums[at + i] = {sum, sum + counts[i].x};
            sum += counts[i].x + uint64_t(counts[i].y);
        }
    }
    cooperative_groups::this_grid().sync();
}

// Thread b gets bucket b's count in the giant that these blocks share, and in the pieces of it
// before this block's.
PP_DEVICE void add_up_pieces(PieceTable table, int first_block, int last_block, int64_t &total,
                             int64_t &earlier)
{
    total = earlier = 0;
    if (threadIdx.x >= bucket_count)
        return;
    const ulonglong2 *const sums = table.sums + threadIdx.x * gridDim.x;
    const uint64_t before = __ldcg(&sums[first_block].y);
    total = __ldcg(&sums[last_block].y) - before;
    if (blockIdx.x != first_block)
        earlier = __ldcg(&sums[blockIdx.x].x) - before;
}

} // namespace pp
