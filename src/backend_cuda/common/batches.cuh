// Loops over items in global memory that keep several loads in flight for each thread.
#pragma once

#include "backend_cuda/device/vectors.cuh"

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

// The same for an array that is read as vectors of Items. Calls visit(item, position), in any
// order.
template <class Items, int Batch, class T, class Visit>
PP_DEVICE void for_each_item(const T *array, int64_t length, int threads, int block, int blocks,
                             Visit visit)
{
    const VectorInput<Items> input(array, length);
    const int64_t odd_one = block ? length : input.leftover(threadIdx.x);
    const T odd_item = odd_one < length ? array[odd_one] : 0;
    for_each_loaded<Batch>(
        input.count, threads, block, blocks, [&](int64_t at) { return input.vectors[at]; },
        [&](const Items &loaded, int64_t at) {
#pragma unroll
            for (int i = 0; i < Items::width; i++)
                visit(loaded.items[i], input.head + at * Items::width + i);
        });
    if (odd_one < length)
        visit(odd_item, odd_one);
}

} // namespace pp
