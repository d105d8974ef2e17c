// What a warp keeps of its items, packed in shared memory so that it leaves in whole cache lines.
#pragma once

#include "backend_cuda/kernel.cuh"

namespace pp
{

// How many items after an address that a whole warp's store would start at.
template <class T>
__host__ __device__ int store_skew(const T *address)
{
    return uintptr_t(address) / sizeof(T) % warp_size;
}

// All of it is for whole warps.
template <class T>
struct Picks {
    T *slots;
    int count = 0;

    // The address is hidden, or it would be worked out anew for each pick.
    explicit PP_DEVICE Picks(T *shared)
        : slots(
              static_cast<T *>(__cvta_shared_to_generic(opaque(__cvta_generic_to_shared(shared)))))
    {
    }

    // Appends the values of the lanes in `mask`.
    PP_DEVICE void add(unsigned mask, bool is_picked, T value)
    {
        const int place = opaque(count + __popc(mask & lanes_below(lane_id())));
        if (is_picked)
            slots[place] = value;
        count += __popc(mask);
    }

    // How many fit before out[room], if the first goes to out[first].
    PP_DEVICE int fitting(int64_t first, int64_t room) const
    {
        return max(min(room - first, int64_t(count)), int64_t(0));
    }

    // Writes them from out[first] on, but only to places from 0 to below `room`.
    template <class Out>
    PP_DEVICE void store(Out *out, int64_t first, int64_t room) const
    {
        __syncwarp();
        const int begin = max(-first, int64_t(0)), end = fitting(first, room);
        out += first;
#pragma unroll 4
        for (int i = lane_id() - store_skew(out); i < end; i += warp_size)
            if (i >= begin)
                // Marked as streaming, so that it does not push prefetched tiles out of L2.
                __stcs(out + i, Out(slots[i]));
    }
};

struct PickCounts {
    unsigned in_earlier_warps, in_block;
};

// For all threads of the block, each with its warp's count.
template <int Warps>
PP_DEVICE PickCounts count_picks(unsigned own)
{
    __shared__ unsigned counts[Warps];
    if (lane_id() == 0)
        counts[warp_id()] = own;
    __syncthreads();
    PickCounts sums = {};
#pragma unroll
    for (int warp = 0; warp < Warps; warp++) {
        if (warp == warp_id())
            sums.in_earlier_warps = sums.in_block;
        sums.in_block += counts[warp];
    }
    return sums;
}

} // namespace pp
