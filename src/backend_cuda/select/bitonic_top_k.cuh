// Sorts the first k of a block's entries, one to a thread.
//
// This is the bitonic top-k of Shanbhag and others (2018). Once a sorted list is as long as k, a
// merge keeps only the lower half of two lists, and the other half's warps have nothing to do.
#pragma once

#include "backend_cuda/sort/common/entry.cuh"
#include "backend_cuda/sort/common/plan.cuh"

namespace pp
{

// The dynamic shared memory starts with an entry for each thread.
template <class Rank>
PP_DEVICE Entry<Rank> *cells()
{
    return &shared_as<Entry<Rank>>();
}

// For all threads, each with an entry, which is padding from thread `count` on. Thread t gets the
// t-th entry, for t below k.
template <class Rank>
__device__ __noinline__ Entry<Rank> sort_first(Entry<Rank> own, int count, int k)
{
    const int kept = max(1 << bit_length(unsigned(k - 1)), warp_size);
    const auto keep = [&](Entry<Rank> other, int size, int distance) {
        const bool keeps_lower = !(threadIdx.x & distance) == !(threadIdx.x & size);
        if ((other < own) == keeps_lower)
            own = other;
    };
    const auto merge_in_warp = [&](int size, int first_distance) {
#pragma unroll
        for (int distance = warp_size / 2; distance; distance /= 2)
            if (distance <= first_distance)
                keep({__shfl_xor_sync(all_lanes, own.rank, distance),
                      __shfl_xor_sync(all_lanes, own.position, distance)},
                     size, distance);
    };
#pragma unroll
    for (int size = 2; size <= warp_size; size *= 2)
        merge_in_warp(size, size / 2);
#pragma unroll 1
    for (int size = 2 * warp_size; size / 2 < count; size *= 2) {
#pragma unroll 1
        for (int distance = size / 2; distance >= warp_size; distance = min(distance, kept) / 2) {
            __syncthreads();
            cells<Rank>()[threadIdx.x] = own;
            __syncthreads();
            keep(cells<Rank>()[threadIdx.x ^ distance], distance < kept ? size : 0, distance);
        }
        if ((threadIdx.x & (size - 1)) < kept)
            merge_in_warp(size, warp_size / 2);
    }
    return own;
}

} // namespace pp
