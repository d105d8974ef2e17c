// Numbers a tile's items within their buckets. Atomics are the cheap way, and serve where the order
// of ties cannot show. Otherwise each warp counts its own stretch in order, by votes.
#pragma once

#include "backend_cuda/sort/buckets.cuh"

namespace pp
{

struct RankingMemory {
    alignas(16) uint16_t by_warp[partition_warps][bucket_count];
    uint32_t by_block[bucket_count];
};

// In this form, one instruction turns all of a bucket's bits into predicates.
PP_DEVICE unsigned lanes_agreeing(unsigned bucket, int bit)
{
    unsigned lanes;
    asm volatile("{ .reg .pred set; and.b32 %0, %1, %2; setp.ne.u32 set, %0, 0;"
                 "vote.sync.ballot.b32 %0, set, 0xffffffff; @!set not.b32 %0, %0; }"
                 : "=r"(lanes)
                 : "r"(bucket), "r"(1u << bit));
    return lanes;
}

// Those of `lanes` whose bucket is this one's.
PP_DEVICE unsigned peers_of(unsigned bucket, unsigned lanes)
{
#pragma unroll
    for (int bit = 0; bit < bucket_bits; bit += 2)
        asm("lop3.b32 %0, %0, %1, %2, 0x80;" // a three-way AND
            : "+r"(lanes)
            : "r"(lanes_agreeing(bucket, bit)), "r"(lanes_agreeing(bucket, bit + 1)));
    return lanes;
}

template <bool Full, int Items>
PP_DEVICE void rank_in_order(uint16_t (&counts)[bucket_count], int (&buckets)[Items], int left)
{
    static_assert(sizeof(counts) == warp_size * sizeof(uint4));
    reinterpret_cast<uint4 *>(counts)[lane_id()] = {};
    __syncwarp();
    const unsigned earlier = opaque(lanes_below(lane_id())), later = opaque(~earlier << 1);
#pragma unroll
    for (int i = 0; i < Items; i++) {
        const bool exists = Full || i * warp_size < left;
        const unsigned existing = Full ? all_lanes : __ballot_sync(all_lanes, exists);
        if (!existing)
            break;
        const unsigned peers = peers_of(buckets[i], existing);
        uint16_t &count = counts[buckets[i]];
        const unsigned rank = count + __popc(peers & earlier);
        __syncwarp();
        if (exists && !(peers & later))
            count = rank + 1;
        __syncwarp();
        buckets[i] = opaque(rank * bucket_count + buckets[i]);
    }
}

// Puts each item's rank above the bits of its bucket: its rank in the warp if `in_order`, else in
// the block, whose counts must be zero. Item i exists if 32 i < left.
template <bool Full, int Items>
PP_DEVICE void rank_in_buckets(RankingMemory &memory, int (&buckets)[Items], int left,
                               bool in_order)
{
    if (in_order)
        return rank_in_order<Full>(memory.by_warp[warp_id()], buckets, left);
#pragma unroll
    for (int i = 0; i < Items; i++)
        if (i * warp_size < left)
            buckets[i] += atomicAdd(&memory.by_block[buckets[i]], 1) * bucket_count;
}

// For a bucket's thread. Leaves each warp the count of the warps before it.
PP_DEVICE uint32_t bucket_total(RankingMemory &memory, bool in_order)
{
    if (!in_order)
        return memory.by_block[threadIdx.x];
    uint32_t total = 0;
#pragma unroll
    for (auto &counts : memory.by_warp) {
        const uint32_t count = counts[threadIdx.x];
        counts[threadIdx.x] = total;
        total += count;
    }
    return total;
}

} // namespace pp
