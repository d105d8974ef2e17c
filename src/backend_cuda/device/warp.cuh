// Lanes, warps and the warp-wide prefix sum. Blocks have one dimension, and only whole warps.
#pragma once

#include "backend_cuda/device/prelude.cuh"

namespace pp
{

constexpr int warp_size = 32;
constexpr unsigned all_lanes = 0xffffffff;

// Every multiprocessor that runs this code has room for this many threads.
#if __CUDA_ARCH__ == 750
constexpr int most_resident_threads = 1024;
#else
constexpr int most_resident_threads = 1536;
#endif

PP_DEVICE int lane_id()
{
    return threadIdx.x % warp_size;
}

PP_DEVICE int warp_id()
{
    return threadIdx.x / warp_size;
}

// A mask of the first `count` lanes, for a count up to 31.
PP_DEVICE unsigned lanes_below(int count)
{
    return (1u << count) - 1;
}

// For whole warps: a Kogge-Stone scan within each aligned set of `Lanes` lanes.
template <int Lanes, class T>
PP_DEVICE T inclusive_sum_in_lanes(T sum)
{
#pragma unroll
    for (int distance = 1; distance < Lanes; distance *= 2) {
        const T earlier = __shfl_up_sync(all_lanes, sum, distance, Lanes);
        if (threadIdx.x % Lanes >= distance)
            sum += earlier;
    }
    return sum;
}

// For whole warps: the least value within each aligned set of `Lanes` lanes.
template <int Lanes>
PP_DEVICE uint32_t least_in_lanes(uint32_t value)
{
#if __CUDA_ARCH__ >= 800
    if constexpr (Lanes == warp_size)
        value = __reduce_min_sync(all_lanes, value);
    else
#endif
#pragma unroll
        for (int distance = Lanes / 2; distance; distance /= 2)
            value = min(value, __shfl_xor_sync(all_lanes, value, distance));
    return value;
}

template <int Lanes>
PP_DEVICE uint64_t least_in_lanes(uint64_t value)
{
    const uint32_t high = value >> 32, least = least_in_lanes<Lanes>(high);
    return uint64_t(least) << 32 | least_in_lanes<Lanes>(high == least ? uint32_t(value) : ~0u);
}

} // namespace pp
