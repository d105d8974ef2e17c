// Moving data ahead of its use: prefetches to L2, and asynchronous copies to shared memory.
#pragma once

#include "backend_cuda/device/warp.cuh"

namespace pp
{

// For one thread: asks for a range of global memory to be brought into L2. Before Hopper it does
// nothing.
PP_DEVICE void prefetch_to_l2([[maybe_unused]] const void *start, [[maybe_unused]] int bytes)
{
#if __CUDA_ARCH__ >= 900
    const int skipped = -uintptr_t(start) % 16, whole = (bytes - skipped) & -16;
    if (whole > 0)
        asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(uintptr_t(start) + skipped),
                     "r"(whole));
#endif
}

// Starts a copy from global to shared memory. From Ampere on, one of 4 bytes or more is a cp.async,
// which needs no register.
template <class T, class Stored>
PP_DEVICE void start_copy(T *shared, const Stored *global)
{
    if constexpr (sizeof(Stored) < 4) {
        *shared = __ldcg(global);
    } else {
#if __CUDA_ARCH__ >= 800
        const unsigned to = __cvta_generic_to_shared(shared);
        if constexpr (sizeof(T) == 16)
            asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(to), "l"(global)
                         : "memory");
        else
            asm volatile("cp.async.ca.shared.global [%0], [%1], %2;" ::"r"(to), "l"(global),
                         "n"(sizeof(T))
                         : "memory");
#else
        *shared = *reinterpret_cast<const T *>(global);
#endif
    }
}

// Waits for the copies that this thread has started.
PP_DEVICE void finish_copies()
{
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.commit_group;");
    asm volatile("cp.async.wait_group 0;" ::: "memory");
#endif
}

// How many items an address lies past the last one at which a whole warp's store is aligned.
template <class T>
__host__ __device__ int store_skew(const T *address)
{
    return uintptr_t(address) / sizeof(T) % warp_size;
}

// Hides an address in shared memory from the optimizer, which would compute it again for each use.
template <class T>
PP_DEVICE T *keep_in_register(T *shared)
{
    return static_cast<T *>(__cvta_shared_to_generic(opaque(__cvta_generic_to_shared(shared))));
}

// The same for an address in global memory.
template <class T>
PP_DEVICE T *keep_global_in_register(T *global)
{
    asm("" : "+l"(global));
    __builtin_assume(__isGlobal(global));
    return global;
}

} // namespace pp
