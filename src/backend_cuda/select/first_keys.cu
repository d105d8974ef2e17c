// Copies the first k keys of a flat array, in the order of their positions, for a sort to finish.
//
// A radix select finds the k-th key, one kernel flags the keys up to it, and another copies those.
// That reads the keys several times, so a large array is first filtered in one read, as by Floyd
// and Rivest (1975): the same steps keep the keys up to a bound from a random sample. The bound
// includes a position, so the number that pass has one distribution whatever the keys are. If too
// few or too many pass, which happens under once in a million calls, the list is not used.
#include <cmath>

#include "backend_cuda/common/dispatch.cuh"
#include "backend_cuda/device/team.cuh"
#include "backend_cuda/select/radix_select.cuh"
#include "backend_cuda/sort/sample/sampling.cuh"

namespace pp
{
namespace
{

constexpr int block_threads = 256, block_warps = block_threads / warp_size;
constexpr int words_per_thread = 4, tile_words = words_per_thread * block_threads;
constexpr int tile_length = tile_words * warp_size;
constexpr int sample_length = 16384;

struct Sample {
    void *keys;
    uint64_t seed;
};

// Also clears the searches, which spares a launch.
__global__ void sample_kernel(const Source source, int key_size, Sample sample, uint64_t *cleared,
                              int cleared_count)
{
    release_next_kernel();
    const int i = blockIdx.x * block_threads + threadIdx.x;
    const int64_t at = SamplePlaces(sample.seed, sample_length, source.n)[i];
    store_bits(sample.keys, key_size, i, load_bits(source.keys, key_size, at));
    if (i < cleared_count)
        cleared[i] = 0;
}

// A stream compaction of the keys up to the end of a bucket.
struct Filter {
    Source source;
    const RadixBucket *bucket;
    Sample sample; // in which the bucket was found, unless its keys are null
    uint32_t *flags, *tile_counts;
    Selected out;
    int index_base;
    int64_t least, room;
    int64_t *listed; // null, or for the count. It gets 0 unless that is from `least` to `room`

    // The position after the last key that passes with the bucket's greatest rank.
    PP_DEVICE int64_t end_of_ties(int64_t n) const
    {
        if (!sample.keys)
            return bucket->position + bucket->position_span(n) + 1;
        const int last = bucket->position + bucket->position_span(sample_length);
        return SamplePlaces(sample.seed, sample_length, n)[last] + 1;
    }
};

template <class Key, class RankOf>
__global__ void __launch_bounds__(block_threads, 4)
    flag_kernel(const __grid_constant__ Filter filter, const RankOf rank_of)
{
    using Rank = decltype(rank_of(Key()));
    constexpr int batch = 16, stretch = warp_size * warp_size;
    await_previous_kernel();
    const Source::View source = filter.source.view();
    const Key *const keys = static_cast<const Key *>(source.keys);
    const Rank bound = filter.bucket->rank + filter.bucket->rank_span(sizeof(Key));
    const int64_t end_of_ties = filter.end_of_ties(source.n);
    const auto within_stretch = [](int64_t count) {
        return int(max(min(count, int64_t(stretch)), int64_t(0)));
    };

    for (int64_t tile = blockIdx.x; tile * tile_length < source.n; tile += gridDim.x) {
        uint32_t count = 0;
#pragma unroll 1
        for (int round = 0; round < words_per_thread; round++) {
            // A warp flags a stretch of keys, and each lane keeps one word.
            const int64_t word = tile * tile_words + (round * block_warps + warp_id()) * warp_size;
            const int64_t first = word * warp_size + lane_id();
            const int left = within_stretch(source.n - first);
            const int ties_left = within_stretch(end_of_ties - first);
            uint32_t own = 0;
#pragma unroll
            for (int row = 0; row < warp_size; row += batch) {
                Key loaded[batch];
#pragma unroll
                for (int i = 0; i < batch; i++) {
                    const int at = (row + i) * warp_size;
                    loaded[i] = at < left ? keys[first + at] : Key();
                }
#pragma unroll
                for (int i = 0; i < batch; i++) {
                    const int at = (row + i) * warp_size;
                    const Rank rank = rank_of(loaded[i]);
                    const bool passes = (rank < bound) | ((rank == bound) & (at < ties_left));
                    const uint32_t flags = __ballot_sync(all_lanes, passes & (at < left));
                    own = lane_id() == row + i ? flags : own;
                }
            }
            filter.flags[word + lane_id()] = own;
            count += __popc(own);
        }
        Block::exclusive_sum(count, count);
        if (threadIdx.x == 0)
            filter.tile_counts[tile] = count;
    }
}

// A tile's flags, and how many are set before each word.
struct TileFlags {
    uint32_t words[tile_words], starts[tile_words];

    // For all threads. Returns the number that are set.
    PP_DEVICE uint32_t load(const uint32_t *flags)
    {
        static_assert(words_per_thread == 4);
        const uint4 four = reinterpret_cast<const uint4 *>(flags)[threadIdx.x];
        const uint32_t own[] = {four.x, four.y, four.z, four.w};
        uint32_t total;
        uint32_t start = Block::exclusive_sum(
            uint32_t(__popc(own[0]) + __popc(own[1]) + __popc(own[2]) + __popc(own[3])), total);
#pragma unroll
        for (int i = 0; i < words_per_thread; start += __popc(own[i++])) {
            words[words_per_thread * threadIdx.x + i] = own[i];
            starts[words_per_thread * threadIdx.x + i] = start;
        }
        __syncthreads();
        return total;
    }

    // The position of a set flag, by its number.
    PP_DEVICE int find(uint32_t number) const
    {
        int word = 0, bit = 0;
#pragma unroll
        for (int step = tile_words / 2; step; step /= 2)
            word += starts[word + step] <= number ? step : 0;
#pragma unroll
        for (int step = warp_size / 2; step; step /= 2)
            bit +=
                starts[word] + __popc(words[word] & lanes_below(bit + step)) <= number ? step : 0;
        return word * warp_size + bit;
    }
};

// Each thread looks for the key of its place in the output, so writes are contiguous, and work is
// even however the flags are spread. The grid's rows share a tile that has many, as the first tile
// of sorted or equal keys does.
template <class Key>
__global__ void __launch_bounds__(block_threads)
    copy_flagged_kernel(const __grid_constant__ Filter filter)
{
    constexpr int batch = 4, block_items = batch * block_threads;
    __shared__ TileFlags flags;
    await_previous_kernel();
    const Source::View source = filter.source.view();
    int64_t before = 0, summed = 0;
    for (int64_t tile = blockIdx.x; tile * tile_length < source.n; tile += gridDim.x) {
        const bool reports = filter.listed && !blockIdx.y && (tile + 1) * tile_length >= source.n;
        if (filter.tile_counts[tile] <= blockIdx.y * block_items && !reports)
            continue;
        uint32_t passed = 0;
        for (int64_t earlier = summed + threadIdx.x; earlier < tile; earlier += block_threads)
            passed += filter.tile_counts[earlier];
        Block::exclusive_sum(passed, passed);
        before += passed, summed = tile;
        const int64_t after = before + flags.load(filter.flags + tile * tile_words);
        if (reports && threadIdx.x == 0)
            *filter.listed = filter.least <= after && after <= filter.room ? after : 0;

        const int count = after <= filter.room ? after - before : 0;
#pragma unroll 1
        for (int first = blockIdx.y * block_items + threadIdx.x; first < count;
             first += gridDim.y * block_items) {
            Key keys[batch];
            uint64_t indices[batch];
#pragma unroll
            for (int i = 0; i < batch; i++) {
                if (first + i * block_threads >= count)
                    break;
                const int64_t at = tile * tile_length + flags.find(first + i * block_threads);
                keys[i] = static_cast<const Key *>(source.keys)[at];
                indices[i] = source.indices ? load_bits(source.indices, filter.out.index_size, at)
                                            : at + filter.index_base;
            }
#pragma unroll
            for (int i = 0; i < batch; i++)
                if (first + i * block_threads < count)
                    filter.out.store(before + first + i * block_threads, keys[i], indices[i]);
        }
    }
}

// `expected` is the number of keys that the source will most likely have at most.
parprim_status run_filter(const Session &session, pp_sort_order order, const Filter &filter,
                          int64_t expected)
{
    const int64_t multiprocessors = session.gpu->multiprocessors;
    const int64_t tiles = std::min(ceil_div(filter.source.n, tile_length),
                                   std::max(ceil_div(expected, tile_length), 2 * multiprocessors));
    return with_key_ranking(order.key_type, order.descending, [&](auto key, auto rank_of) {
        using Key = decltype(key);
        PP_TRY(launch(session, flag_kernel<Key, decltype(rank_of)>,
                      {tiles, block_threads, Start::early}, filter, rank_of));
        // Few tiles leave room for more rows.
        const int64_t blocks = std::min(tiles, 6 * multiprocessors);
        const int rows = std::clamp<int64_t>(6 * multiprocessors / blocks, 4, 16);
        return launch(session, copy_flagged_kernel<Key>,
                      {blocks, block_threads, Start::early, 0, rows}, filter);
    });
}

// How many samples lie among some number of the first keys is about a Poisson count, or less
// spread.
struct SampleMargins {
    int64_t place; // of the bound in the sample. Fewer samples lie among the first k keys
    int64_t room;  // More samples lie among this many first keys

    SampleMargins(int64_t n, int64_t k)
    {
        const double keys_per_sample = double(n) / sample_length, mean = k / keys_per_sample;
        place = int64_t(mean + 5 * std::sqrt(mean) + 4);
        room = int64_t((place + 6 * std::sqrt(double(place)) + 16) * keys_per_sample);
    }
};

// Below this, the keys stay in L2, and reading them again is quicker than the sample's launches.
constexpr int64_t least_sampled = 4 << 20;

} // namespace

parprim_status collect_first_keys(const Session &session, const pp_partial_sort_args &args,
                                  Selected &first)
{
    const SampleMargins margins(args.n, args.k);
    const bool samples = args.n >= least_sampled && margins.room <= args.n / 3;
    const int key_size = pp_type_size(args.order.key_type);
    const int64_t tiles = ceil_div(args.n, tile_length);
    Filter filter = {{args.keys, args.n}};
    filter.index_base = args.index.base;
    RadixSearch *searches;
    PP_TRY(take_scratch(session, [&](Layout &layout) {
        searches = layout.add<RadixSearch>(1 + samples);
        filter.flags = layout.add<uint32_t>(tiles * tile_words);
        filter.tile_counts = layout.add<uint32_t>(tiles);
        first = Selected::arrange(layout, args, args.k);
        if (samples) {
            filter.sample = {layout.add<char>(sample_length * key_size), sampling_seed()};
            filter.out = Selected::arrange(layout, args, margins.room);
            filter.listed = layout.add<int64_t>(1);
        }
    }));

    Source source = filter.source;
    if (samples) {
        pp_note_method(session.call, "sampled filter");
        constexpr int cleared_words = 2 * sizeof(RadixSearch) / sizeof(uint64_t);
        static_assert(cleared_words <= sample_length);
        PP_TRY(launch(session, sample_kernel, {sample_length / block_threads, block_threads},
                      source, key_size, filter.sample, reinterpret_cast<uint64_t *>(searches),
                      cleared_words));
        PP_TRY(radix_select(
            session,
            {args.order, {filter.sample.keys, sample_length}, searches + 1, 1, {margins.place}},
            Start::early));
        filter.bucket = &searches[1].bucket;
        filter.least = args.k;
        filter.room = margins.room;
        PP_TRY(run_filter(session, args.order, filter, args.n));
        source.list = filter.out;
        source.listed = filter.listed;
    } else {
        PP_TRY(session.check(cudaMemsetAsync(searches, 0, sizeof *searches, session.stream)));
    }

    PP_TRY(radix_select(session, {args.order, source, searches, 1, {args.k - 1}},
                        samples ? Start::early : Start::in_order));
    const Filter exact = {source, &searches->bucket, {},     filter.flags, filter.tile_counts,
                          first,  args.index.base,   args.k, args.k};
    return run_filter(session, args.order, exact, samples ? margins.room : args.n);
}

} // namespace pp
