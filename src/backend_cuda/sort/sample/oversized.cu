// Sorts the buckets that an unlucky sample left too long for a block's shared memory.
//
// One block takes each through an LSD radix sort between the two work arrays, as CUB's
// DeviceSegmentedRadixSort does. That takes linear time whatever the keys, and so bounds what a
// sample can cost. Such buckets are rare and barely too long, so this is written for brevity.
#include "backend_cuda/sort/block/block_sort.cuh"
#include "backend_cuda/sort/sample/level.cuh"

namespace pp
{
namespace
{

template <class Rank>
struct RadixPass {
    const Arrays &arrays;
    const Bucket &segment;
    const int digit;

    PP_DEVICE bool from_spare() const { return digit % 2; }

    PP_DEVICE unsigned digit_of(Rank key) const
    {
        return uint8_t(arrays.order<Rank>().rank(key) >> digit * bucket_bits);
    }

    // Calls visit with each tile, once it is grouped by the digit, and its start.
    template <class Visit>
    PP_DEVICE void for_each_tile(Visit visit) const
    {
        for (int64_t done = 0; done < segment.length; done += Tile::capacity()) {
            const Tile tile = {sizeof(Rank),
                               int(min(segment.length - done, int64_t(Tile::capacity())))};
            const Move move = {
                {{segment.start}, done}, 0, 0, from_spare() ? Move::spare : Move::work};
            move.start_keys<Rank>(arrays, tile);
            finish_gather();
            tile.reset_order();
            group_by_digit<Rank>(tile, [&](Rank key) { return digit_of(key); });
            visit(tile, segment.start + done);
            __syncthreads();
        }
    }

    // `places` has the place of each bucket's next item.
    PP_DEVICE void scatter(const Tile &tile, int64_t start, const int64_t *places) const
    {
        for (int at = threadIdx.x; at < tile.length; at += blockDim.x) {
            const int index = tile.order()[at];
            const Rank key = tile.items<Rank>()[index];
            const int64_t place = places[digit_of(key)] + at - tile.counts(0)[digit_of(key)];
            with_stored<Rank>(arrays.key_size, [&](auto type) {
                *arrays.keys_at<decltype(type)>(!from_spare(), place) = key;
            });
            if (arrays.value_size)
                with_width(arrays.value_size, [&](auto type) {
                    *arrays.values_at<decltype(type)>(!from_spare(), place) =
                        *arrays.values_at<decltype(type)>(from_spare(), start + index);
                });
        }
    }

    // Thread b keeps the place of bucket b, which starts as the sum of its starts in all tiles.
    PP_DEVICE void run() const
    {
        const auto start_of = [](const Tile &tile, int bucket) {
            return bucket < bucket_count ? tile.counts(0)[bucket] : tile.length;
        };
        int64_t place = segment.start;
        for_each_tile([&](const Tile &tile, int64_t) { place += start_of(tile, threadIdx.x); });
        for_each_tile([&](const Tile &tile, int64_t start) {
            int64_t *const places = tile.search_tree<int64_t>();
            places[threadIdx.x] = place;
            __syncthreads();
            scatter(tile, start, places);
            place += start_of(tile, threadIdx.x + 1) - start_of(tile, threadIdx.x);
        });
    }
};

// For all threads, in a partial sort.
PP_DEVICE void write_wanted(const Arrays &arrays, const Bucket &bucket)
{
    const Destination to = bucket.destination;
    for (int64_t i = threadIdx.x; i < min(bucket.length, to.room); i += blockDim.x) {
        const auto copy = [&](void *out, const void *work, int size) {
            if (out)
                store_bits(out, size, to.start + i, load_bits(work, size, bucket.start + i));
        };
        copy(arrays.out_keys, arrays.keys[0], arrays.key_size);
        copy(arrays.out_values, arrays.values[0], arrays.value_size);
    }
}

template <class Rank>
__global__ void __launch_bounds__(most_block_threads, 2)
    oversized_kernel(const __grid_constant__ Arrays arrays, const Bucket *buckets,
                     const uint32_t *oversized, Counters *counters,
                     const __grid_constant__ Picks picks)
{
    const uint32_t place = threadIdx.x < picks.count ? picks.places[threadIdx.x] : 0;
    await_previous_kernel();
    const uint32_t count = counters->oversized_buckets;
    for (uint32_t own = blockIdx.x; own < count; own += gridDim.x) {
        const Bucket &bucket = buckets[oversized[own]];
        // An even number of passes ends in work array 0.
        for (int digit = 0; digit < max(arrays.key_size, 2); digit++)
            RadixPass<Rank>{arrays, bucket, digit}.run();
        if (arrays.k)
            write_wanted(arrays, bucket);
    }
    // This is the sort's last launch, and as a rule has nothing else to do.
    const bool ends_last =
        picks.count && (count ? is_last_block(&counters->picking_blocks) : blockIdx.x == 0);
    if (ends_last && threadIdx.x < picks.count)
        store_bits(picks.out, arrays.key_size, threadIdx.x,
                   load_bits(arrays.out_keys, arrays.key_size, place));
}

} // namespace

parprim_status sort_oversized(const Sort &sort, const Bucket *buckets, const uint32_t *oversized,
                              int64_t most_buckets)
{
    Arrays keys_only = sort.arrays;
    keys_only.value_size = 0;
    const Grid grid = {std::min<int64_t>(most_buckets, sort.session.gpu->multiprocessors),
                       bucket_count, Start::early, Tile::shared_bytes(keys_only, bucket_count)};
    return with_held_key(sort.arrays, [&](auto rank) {
        const auto kernel = oversized_kernel<decltype(rank)>;
        PP_TRY(allow_shared_bytes(sort.session, kernel, grid.shared_bytes));
        return launch(sort.session, kernel, grid, sort.arrays, buckets, oversized,
                      sort.lists.counters, sort.picks ? *sort.picks : Picks{});
    });
}

} // namespace pp
