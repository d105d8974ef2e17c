// Sorts a flat array of a few thousand items stably, with one block, in a time that does not depend
// on the keys.
//
// This is merge sort by ranking (JaJa, "An Introduction to Parallel Algorithms", 1992): in each
// round, an item finds its place by a binary search of the neighbouring run. That is more work than
// the other sorts do. But a block that is alone on the GPU waits mostly for its code to arrive, and
// this code is one short loop.
#include "backend_cuda/sort/block/block_segments.cuh"

namespace pp
{
namespace
{

constexpr int most_threads = 1024, most_items = ceil_div(longest_small_array, most_threads);
// A search may reach the end of a run, whose length is a power of two.
constexpr int most_places = 4096;

// A thread has `Items` places, a block's width apart. Those past n hold the greatest rank, which a
// stable sort leaves at the end.
template <class Rank, int Items>
class RankingSort
{
  public:
    PP_DEVICE RankingSort(const Arrays &arrays, int n) : arrays(arrays), n(n) {}

    PP_DEVICE void run()
    {
        load();
#pragma unroll 1
        for (int run = 1; run < n; run *= 2)
            merge_runs(run);
        store(arrays.out_keys, arrays.key_size, keys);
        store(arrays.out_values, arrays.value_size, values);
    }

  private:
    struct Memory {
        union {
            Rank ranks[most_places];
            uint64_t items[most_items * most_threads];
        };
        uint16_t indices[most_items * most_threads];
    };

    const Arrays &arrays;
    const int n;
    uint64_t keys[Items] = {}, values[Items] = {}; // as they came
    Rank ranks[Items];                             // as they now stand
    uint16_t indices[Items];

    static PP_DEVICE Memory &shared()
    {
        __shared__ Memory memory;
        return memory;
    }

    template <class Visit>
    static PP_DEVICE void for_own(Visit visit)
    {
#pragma unroll
        for (int i = 0; i < Items; i++)
            visit(i, int(threadIdx.x + i * blockDim.x));
    }

    PP_DEVICE void load_items(const void *in, int size, uint64_t (&items)[Items]) const
    {
        with_width(size, [&](auto type) {
            for_own([&](int i, int at) {
                items[i] = static_cast<const decltype(type) *>(in)[min(at, n - 1)];
            });
        });
    }

    PP_DEVICE void load()
    {
        load_items(arrays.in_keys, arrays.key_size, keys);
        if (arrays.in_values)
            load_items(arrays.in_values, arrays.value_size, values);
        else
            for_own([&](int i, int at) { values[i] = arrays.index_base + at; });
        const int places = Items * blockDim.x;
#pragma unroll 1
        for (int at = places + threadIdx.x; at < min(2 * places, most_places); at += blockDim.x)
            shared().ranks[at] = ~Rank(0);
        arrays.order<Rank>().with_rank([&](auto rank_of) {
            for_own([&](int i, int at) {
                shared().ranks[at] = ranks[i] = at < n ? rank_of(Rank(keys[i])) : ~Rank(0);
                indices[i] = at;
            });
        });
        __syncthreads();
    }

    // Calls take(step) for each power of two from run / 2 down to `Step`.
    template <int Step, class Take>
    static PP_DEVICE void search(int run, Take take)
    {
        if constexpr (2 * Step < most_places) {
            if (run <= Step)
                return;
            search<2 * Step>(run, take);
            take(Step);
        }
    }

    // An item of a right run goes after the ties of its neighbour, and one of a left run before.
    PP_DEVICE void merge_runs(int run)
    {
        // Positions are kept as offsets in bytes, and steps are constants.
        unsigned found[Items] = {};
        Rank bounds[Items] = {};
        const auto precedes = [&](int i, int ahead) {
            const char *const ranks = reinterpret_cast<const char *>(shared().ranks);
            return reinterpret_cast<const Rank *>(ranks + found[i])[ahead] <= bounds[i];
        };
        for_own([&](int i, int at) {
            found[i] = ((at ^ run) & -run) * sizeof(Rank);
            bounds[i] = ranks[i] - !(at & run);
        });
        search<1>(run, [&](int step) {
            for_own([&](int i, int) {
                if (precedes(i, step - 1))
                    found[i] += step * sizeof(Rank);
            });
        });
        int places[Items];
        for_own([&](int i, int at) {
            const int passed = (found[i] / sizeof(Rank) & (run - 1)) + precedes(i, 0);
            const bool has_wrapped = bounds[i] > ranks[i];
            places[i] = (at & ~run) + (has_wrapped ? 0 : passed);
        });
        __syncthreads();
        for_own([&](int i, int) {
            shared().ranks[places[i]] = ranks[i];
            shared().indices[places[i]] = indices[i];
        });
        __syncthreads();
        for_own([&](int i, int at) {
            ranks[i] = shared().ranks[at], indices[i] = shared().indices[at];
        });
    }

    PP_DEVICE void store(void *out, int size, const uint64_t (&items)[Items]) const
    {
        if (!out)
            return;
        __syncthreads();
        for_own([&](int i, int at) { shared().items[at] = items[i]; });
        __syncthreads();
        const int wanted = arrays.destination_of(0).wanted_of(n);
        with_width(size, [&](auto type) {
            for_own([&](int i, int at) {
                if (at < wanted)
                    static_cast<decltype(type) *>(out)[at] = shared().items[indices[i]];
            });
        });
    }
};

template <class Rank, int Items>
__global__ void __launch_bounds__(most_threads)
    small_array_kernel(const __grid_constant__ Arrays arrays, int n)
{
    RankingSort<Rank, Items>(arrays, n).run();
}

template <class Rank, int Items = 1>
parprim_status run(const Sort &sort)
{
    if constexpr (Items < most_items) {
        if (sort.n > Items * most_threads)
            return run<Rank, Items + 1>(sort);
    }
    const int threads = ceil_div(sort.n, Items * warp_size) * warp_size;
    return launch(sort.session, small_array_kernel<Rank, Items>, {1, threads}, sort.arrays, sort.n);
}

} // namespace

parprim_status sort_small_array(const Sort &sort)
{
    pp_note_method(sort.session.call, "merge sort by ranking");
    return with_held_key(sort.arrays, [&](auto rank) { return run<decltype(rank)>(sort); });
}

} // namespace pp
