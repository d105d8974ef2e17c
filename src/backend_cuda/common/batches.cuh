// A loop over items in global memory that keeps several loads in flight for each thread.
#pragma once

#include "backend_cuda/device/prelude.cuh"

namespace pp
{

// Calls visit(load(i), i) for this thread's items below `end`, with a batch of loads in flight. The
// block takes Batch items a thread at a time, and is one of `blocks` that take turns.
template <int Batch, class Index, class Load, class Visit>
PP_DEVICE void for_each_loaded(Index end, int threads, int block, int blocks, Load load,
                               Visit visit)
{
    // The end of the items comes in short batches, which are all that a Batch of that size needs.
    constexpr int last_batch = 4;
    static_assert(Batch >= last_batch);
    Index at = Index(block) * Batch * threads + threadIdx.x;
#pragma unroll 1
    for (; Batch > last_batch && at + (Batch - 1) * threads < end;
         at += Index(blocks) * Batch * threads) {
        decltype(load(at)) loaded[Batch];
#pragma unroll
        for (int i = 0; i < Batch; i++)
            loaded[i] = load(at + i * threads);
#pragma unroll
        for (int i = 0; i < Batch; i++)
            visit(loaded[i], at + i * threads);
    }
#pragma unroll 1
    for (; at < end; at += Index(Batch > last_batch ? 1 : blocks) * last_batch * threads) {
        decltype(load(at)) loaded[last_batch];
#pragma unroll
        for (int i = 0; i < last_batch; i++)
            loaded[i] = load(min(at + i * threads, end - 1));
#pragma unroll
        for (int i = 0; i < last_batch; i++)
            if (at + i * threads < end)
                visit(loaded[i], at + i * threads);
    }
}

} // namespace pp
