// The partition's streaming passes: counting a stretch's buckets, and copying it.
//
// They are functions of their own, as is the scatter, so that each has all the registers.
#pragma once

#include "backend_cuda/sort/buckets.cuh"

namespace pp
{

// The block's dynamic shared memory, which the steps of a partition use in turn.
template <class T>
PP_DEVICE T &shared_as()
{
    extern __shared__ uint4 shared[];
    return reinterpret_cast<T &>(*shared);
}

// A function that is not inlined has to be told where its pointers lead.
template <class T>
PP_DEVICE T *in_global_memory(T *pointer)
{
    __builtin_assume(__isGlobal(pointer));
    return pointer;
}

// Calls visit(first, loaded) for batches of this thread's items, all of whose loads are in flight
// together. Item i of a batch is items[first + i * Threads].
template <int Threads, int Batch, class T, class Visit>
PP_DEVICE void stream(const T *items, int64_t first, int64_t length, Visit visit)
{
#pragma unroll 1
    for (; first + (Batch - 1) * Threads < length; first += Batch * Threads) {
        T loaded[Batch];
#pragma unroll
        for (int i = 0; i < Batch; i++)
            loaded[i] = items[first + i * Threads];
        visit(first, loaded);
    }
    if constexpr (Batch > 1)
        stream<Threads, Batch / 2>(items, first, length, visit);
}

// The block's threads share the calls, in any order.
template <int Threads, class Key, class Visit>
PP_DEVICE void for_each_key(const Key *keys, int64_t length, Visit visit)
{
    constexpr int width = sizeof(Key) == 8 ? 2 : 4;
    struct alignas(width * sizeof(Key)) Vector {
        Key keys[width];
    };
    const int64_t head = min(int64_t(-uintptr_t(keys) % sizeof(Vector) / sizeof(Key)), length);
    const int64_t vectors = (length - head) / width, tail = head + vectors * width;
    const int64_t odd_one = threadIdx.x < head ? threadIdx.x : tail + threadIdx.x - head;
    const Key odd_key = odd_one < length ? keys[odd_one] : 0;
    stream<Threads, 8>(reinterpret_cast<const Vector *>(keys + head), threadIdx.x, vectors,
                       [&](int64_t, const auto &loaded) {
#pragma unroll
                           for (const Vector &vector : loaded)
#pragma unroll
                               for (const Key key : vector.keys)
                                   visit(key);
                       });
    if (odd_one < length)
        visit(odd_key);
}

// For all threads of the block. Thread b gets the count of bucket b.
template <class Key>
__device__ __noinline__ uint32_t count_buckets(const Key *keys, int64_t length,
                                               Buckets<Key> buckets)
{
    auto &counts = shared_as<uint32_t[bucket_count]>();
    if (threadIdx.x < bucket_count)
        counts[threadIdx.x] = 0;
    __syncthreads();
    buckets.with_bucket_of([&](auto bucket_of) {
        for_each_key<partition_threads>(in_global_memory(keys), length,
                                        [&](Key key) { atomicAdd(&counts[bucket_of(key)], 1); });
    });
    __syncthreads();
    return threadIdx.x < bucket_count ? counts[threadIdx.x] : 0;
}

// Writes are fastest when each warp's covers whole lines, so these first items go apart.
template <class T>
PP_DEVICE int items_before_line(const T *dst)
{
    return -uintptr_t(dst) % 128 / sizeof(T);
}

template <class T>
__device__ __noinline__ void copy_items(T *dst, const T *src, int64_t length)
{
    dst = in_global_memory(dst), src = in_global_memory(src);
    const int head = items_before_line(dst);
    stream<partition_threads, 16>(src, head + threadIdx.x, length,
                                  [&](int64_t first, const auto &loaded) {
#pragma unroll
                                      for (int i = 0; i < sizeof(loaded) / sizeof(T); i++)
                                          dst[first + i * partition_threads] = loaded[i];
                                  });
    if (threadIdx.x < min(int64_t(head), length))
        dst[threadIdx.x] = src[threadIdx.x];
}

template <class T>
PP_DEVICE void fill_items(T *dst, T item, int64_t length)
{
    const int head = items_before_line(dst);
    for (int64_t i = head + threadIdx.x; i < length; i += partition_threads)
        dst[i] = item;
    if (threadIdx.x < min(int64_t(head), length))
        dst[threadIdx.x] = item;
}

} // namespace pp
