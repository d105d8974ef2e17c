// Finds the place of every key of a short array by counting the keys that go before it.
//
// This is an enumeration sort (Knuth, "Sorting and Searching", section 5.2). Its work is quadratic,
// but it has no rounds and no block needs another, so it ends before one block could sort the keys.
// A block places 32 keys, one in each lane, and its warps share out the keys to compare them with.
#pragma once

#include "backend_cuda/device/vectors.cuh"
#include "backend_cuda/sort/common/plan.cuh"

namespace pp
{

constexpr int enumerating_threads = 1024;

// Each block must have a multiprocessor to itself.
inline bool suits_enumeration(const Session &session, int64_t n)
{
    return n <= std::min<int>(warp_size * session.gpu->multiprocessors, UINT16_MAX);
}

// For a flat array, and outputs that overlap no input.
parprim_status sort_by_enumeration(const Sort &sort);

// How many of a warp's worth of ranks pass the test.
template <class Rank, class Test>
PP_DEVICE int count_ranks(const Rank *ranks, Test test)
{
    int count = 0;
#pragma unroll
    for (int i = 0; i < warp_size; i += Vector<Rank>::width) {
        const Vector<Rank> loaded = *reinterpret_cast<const Vector<Rank> *>(ranks + i);
#pragma unroll
        for (const Rank other : loaded.items)
            count += test(other);
    }
    return count;
}

// Calls take(key, position, place) in every warp, for each of the block's keys.
template <class Rank, class Take>
__global__ void __launch_bounds__(enumerating_threads)
    enumeration_kernel(const void *keys, int key_size, int n, const KeyOrder<Rank> order,
                       const __grid_constant__ Take take)
{
    __shared__ alignas(vector_bytes) Rank ranks[enumerating_threads];
    __shared__ int places[warp_size];
    const auto load = [&](int at) { return Rank(load_bits(keys, key_size, min(at, n - 1))); };
    const int own_first = blockIdx.x * warp_size, position = own_first + lane_id();
    const Rank key = load(position);
    Rank next = load(threadIdx.x);
    const Rank rank = order.rank(key);
    if (warp_id() == 0)
        places[lane_id()] = __popc(__match_any_sync(all_lanes, rank) & lanes_below(lane_id()));
    __syncthreads();

    const Rank *const others = ranks + warp_id() * warp_size;
    int before = 0;
#pragma unroll 1
    for (int first = warp_id() * warp_size; first < n; first += enumerating_threads) {
        // The greatest rank at a later position goes before no key.
        ranks[threadIdx.x] = first + lane_id() < n ? order.rank(next) : ~Rank(0);
        next = load(first + enumerating_threads + lane_id());
        __syncwarp();
        before += first < own_first ? count_ranks(others, [&](Rank other) { return other <= rank; })
                                    : count_ranks(others, [&](Rank other) { return other < rank; });
        __syncwarp();
    }
    atomicAdd(&places[lane_id()], before);
    __syncthreads();
    if (position < n)
        take(key, position, places[lane_id()]);
}

// Only the input's keys and their order matter in `arrays`. It is static because each source file
// has its own `launch`.
template <class Take>
static parprim_status enumerate(const Session &session, const Arrays &arrays, int n,
                                const Take &take)
{
    pp_note_method(session.call, "enumeration");
    return with_held_key(arrays, [&](auto rank) {
        using Rank = decltype(rank);
        return launch(session, enumeration_kernel<Rank, Take>,
                      {ceil_div(n, warp_size), enumerating_threads}, arrays.in_keys,
                      arrays.key_size, n, arrays.order<Rank>(), take);
    });
}

} // namespace pp
