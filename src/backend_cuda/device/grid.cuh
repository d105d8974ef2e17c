// Ordering beyond one block: between kernels by programmatic dependent launch, and within a kernel
// by the last-block protocol of CUDA's threadFenceReduction sample.
#pragma once

#include "backend_cuda/device/prelude.cuh"

namespace pp
{

// Lets the next kernel be scheduled, if it was launched with Start::early.
PP_DEVICE void release_next_kernel()
{
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.launch_dependents;");
#endif
}

// Waits until the kernel before this one has ended and its writes are visible.
PP_DEVICE void await_previous_kernel()
{
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
    release_next_kernel();
}

// For a kernel that started without waiting. One thread outlasts the kernel before, so that the
// stream's next work waits for both.
PP_DEVICE void outlast_previous_kernel()
{
    if (blockIdx.x == 0 && threadIdx.x == 0)
        await_previous_kernel();
}

// For one thread. Whoever awaits the new count sees all that this thread has seen.
PP_DEVICE void add_to_count(unsigned *count, unsigned added)
{
    asm volatile("red.release.gpu.global.add.u32 [%0], %1;" ::"l"(count), "r"(added) : "memory");
}

// The blocks that are to add to the count must have started. Returns the count that it saw.
PP_DEVICE unsigned await_count(const unsigned *count, unsigned least)
{
    unsigned seen = 0;
    while (seen < least)
        asm volatile("ld.acquire.gpu.global.u32 %0, [%1];" : "=r"(seen) : "l"(count) : "memory");
    return seen;
}

// For all threads of some blocks. Each block's first thread calls write(). The result is true in
// the block that arrives last, which then sees all that those threads have written. The counter
// starts at zero and wraps to zero, ready for the next kernel.
template <class Write>
PP_DEVICE bool is_last_block(unsigned *const &finished_blocks, unsigned blocks, Write write)
{
    bool is_last = false;
    if (threadIdx.x == 0) {
        write();
        unsigned earlier;
        asm volatile("atom.acq_rel.gpu.global.inc.u32 %0, [%1], %2;"
                     : "=r"(earlier)
                     : "l"(finished_blocks), "r"(blocks - 1)
                     : "memory");
        is_last = earlier == blocks - 1;
    }
    return __syncthreads_or(is_last);
}

// The same, where the last block must see all that any of their threads wrote before this call.
PP_DEVICE bool is_last_block(unsigned *finished_blocks, unsigned blocks = gridDim.x)
{
    __syncthreads();
    return is_last_block(finished_blocks, blocks, [] {});
}

} // namespace pp
