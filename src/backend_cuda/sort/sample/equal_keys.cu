// Finishes a flat sort in one read if its keys are all equal, and they or their indices go to
// another array.
//
// A sort in place leaves such keys where they are, but the levels would copy them twice. So they
// are first compared, and written to the output for as long as none differs. A few keys that every
// block looks at rule most inputs out. Otherwise the blocks stop once any has seen another key.
#include "backend_cuda/sort/sample/level.cuh"

namespace pp
{
namespace
{

constexpr int block_threads = 256, batch = 8, chunk_length = batch * block_threads;

// For all threads. Tells whether the keys that this thread read have the rank.
template <class Rank>
PP_DEVICE bool move_if_equal(const Arrays &arrays, int64_t start, int length, Rank rank)
{
    Rank keys[batch];
    with_stored<Rank>(arrays.key_size, [&](auto type) {
        const auto *const src = static_cast<const decltype(type) *>(arrays.in_keys) + start;
#pragma unroll
        for (int i = 0; i < batch; i++)
            keys[i] = src[min(i * block_threads + int(threadIdx.x), length - 1)];
    });
    const bool is_read = arrays.read_places.meet(start, length);
    Rank differences = 0;
    arrays.order<Rank>().with_rank([&](auto rank_of) {
#pragma unroll
        for (const Rank key : keys)
            differences |= rank_of(key) ^ rank;
    });
    const int64_t wanted = min(arrays.destination_of(0).after(start).room, int64_t(length));
    if (differences || !is_read || wanted <= 0)
        return !differences;
#pragma unroll
    for (int i = 0; i < batch; i++)
        if (const int at = i * block_threads + threadIdx.x; at < wanted)
            arrays.write_item(start + at, start + at, keys[i]);
    return true;
}

template <class Rank>
__global__ void __launch_bounds__(block_threads)
    equal_keys_kernel(const __grid_constant__ Arrays arrays, int64_t n, Counters *counters,
                      Counters::Level *first_level, unsigned *log)
{
    await_previous_kernel();
    volatile unsigned &has_unequal_keys = counters->has_unequal_keys;
    const auto rank_at = [&](int64_t at) {
        return arrays.order<Rank>().rank(load_bits(arrays.in_keys, arrays.key_size, at));
    };
    const Rank rank = rank_at(0);
    if (__any_sync(all_lanes, rank_at(n - 1 - n / warp_size * lane_id()) != rank))
        return;
    for (int64_t start = int64_t(blockIdx.x) * chunk_length; start < n;
         start += int64_t(gridDim.x) * chunk_length) {
        const bool is_known = threadIdx.x == 0 && has_unequal_keys;
        const bool is_equal =
            move_if_equal(arrays, start, min(n - start, int64_t(chunk_length)), rank);
        if (__syncthreads_or(is_known || !is_equal)) {
            if (threadIdx.x == 0)
                has_unequal_keys = true;
            return;
        }
    }
    // A block that saw another key never arrives. An empty level ends the sort.
    if (is_last_block(&counters->compared_blocks) && threadIdx.x == 0) {
        record(log, equality_bucket);
        *first_level = {};
    }
}

} // namespace

parprim_status finish_equal_keys(const Sort &sort, const Level &first_level)
{
    Arrays arrays = sort.arrays;
    if (arrays.out_keys == arrays.in_keys)
        arrays.out_keys = nullptr;
    return with_held_key(sort.arrays, [&](auto rank) {
        const auto kernel = equal_keys_kernel<decltype(rank)>;
        Grid grid = {ceil_div(sort.n, chunk_length), block_threads, Start::early};
        PP_TRY(fit_to_gpu(sort.session, kernel, grid));
        return launch(sort.session, kernel, grid, arrays, sort.n, sort.lists.counters,
                      first_level.counts, sort.log);
    });
}

} // namespace pp
