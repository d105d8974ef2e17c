// How a giant is split: equal slices of the range that a sample of its keys covers.
//
// Keys outside that range go to the two end buckets, so one outlier costs nothing, and bits that do
// not vary are never looked at. Every other bucket has under a hundredth of the range.
#pragma once

#include "backend_cuda/sort/plan.cuh"
#include "backend_cuda/sort/team.cuh"

namespace pp {

constexpr int bucket_bits = 8, bucket_count = 1 << bucket_bits;

template <class Key>
struct Buckets {
    using Rank = typename KeyOrder<Key>::Rank;
    static constexpr Rank largest = KeyOrder<Key>::largest, last = bucket_count - 1;
    static constexpr int rank_bits = 8 * sizeof(Rank);

    Rank floor, ceiling;
    int shift;
    uint32_t scale;

    PP_DEVICE unsigned operator()(Rank rank) const
    {
        return __umulhi(leading_bits(min(max(rank, floor), ceiling) - floor), scale);
    }

    // Does each of these buckets hold one rank?
    PP_DEVICE bool are_exact(int first_bucket, int last_bucket) const
    {
        return ceiling - floor == last && (first_bucket > 0 || floor == 0) &&
               (last_bucket < last || ceiling == largest);
    }

    // The margin keeps the whole sample out of the end buckets.
    static PP_DEVICE Buckets covering(Rank low, Rank high)
    {
        Buckets buckets;
        if (high - low <= last - 2 || largest == last) {
            const Rank middle = low + (high - low + 1) / 2;
            buckets.floor = min(middle - min(middle, Rank(bucket_count / 2)), largest - last);
            buckets.ceiling = buckets.floor + last;
        } else {
            const Rank margin = (high - low) / (bucket_count / 2) + 1;
            buckets.floor = low - min(low, margin);
            buckets.ceiling = high + min(largest - high, margin);
        }
        const Rank range = buckets.ceiling - buckets.floor;
        buckets.shift = rank_bits - bit_length(range);
        buckets.scale = (uint64_t(bucket_count) << 32) / (buckets.leading_bits(range) + uint64_t(1));
        return buckets;
    }

    // For all threads of the block. Each samples its own stretch, at a place that differs from
    // level to level, so that no pattern in the keys keeps hiding from the sample.
    static PP_DEVICE Buckets sample(KeyOrder<Key> order, const Key *keys, int64_t length, int level)
    {
        uint64_t noise = (length * bucket_count + level) * blockDim.x + threadIdx.x;
        for (int round = 0; round < 3; round++)
            noise = (noise ^ noise >> 31) * 0x9e3779b97f4a7c15;
        const uint64_t stretch = uint64_t(length) >> (bit_length(blockDim.x) - 1);
        Rank low = order.rank(keys[threadIdx.x * stretch + __umul64hi(noise, stretch)]), high = low;
        Block::join_ranges(low, high);
        return covering(low, high);
    }

  private:
    PP_DEVICE uint32_t leading_bits(Rank distance) const
    {
        return distance << shift >> (rank_bits - 32);
    }
};

} // namespace pp
