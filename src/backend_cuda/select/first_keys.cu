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

// The last place of an ascending array whose start is at most `number`.
template <class T>
PP_DEVICE int last_up_to(const T *starts, int count, T number)
{
    int place = 0;
    for (; count > 1; count -= count / 2)
        place += starts[place + count / 2] <= number ? count / 2 : 0;
    return place;
}

// A bit for each key, with the two levels of counts that a rank and select structure has.
struct Flags {
    uint32_t *words;
    uint16_t *word_starts; // the flags that are set before each word, in its tile
    int64_t *tile_starts;  // those before each tile

    // For one block. Turns the tiles' counts into their starts, and returns their total.
    PP_DEVICE int64_t scan_tiles(int tiles) const
    {
        constexpr int batch = 8;
        int64_t before = 0;
        for (int start = 0; start < tiles; start += batch * block_threads) {
            const int first = start + threadIdx.x * batch;
            uint32_t counts[batch], own = 0, total;
#pragma unroll
            for (int i = 0; i < batch; i++)
                own += counts[i] = first + i < tiles ? __ldcg(tile_starts + first + i) : 0;
            own = Block::exclusive_sum(own, total);
#pragma unroll
            for (int i = 0; i < batch; own += counts[i++])
                if (first + i < tiles)
                    tile_starts[first + i] = before + own;
            before += total;
        }
        return before;
    }

    // The position of a set flag, by its number.
    PP_DEVICE int64_t find(int64_t number, int tiles) const
    {
        const int64_t tile = last_up_to(tile_starts, tiles, number);
        const uint16_t in_tile = number - tile_starts[tile];
        const int64_t word =
            tile * tile_words + last_up_to(word_starts + tile * tile_words, tile_words, in_tile);
        const uint32_t flags = words[word], in_word = in_tile - word_starts[word];
        int bit = 0;
#pragma unroll
        for (int step = warp_size / 2; step; step /= 2)
            bit += __popc(flags & lanes_below(bit + step)) <= in_word ? step : 0;
        return word * warp_size + bit;
    }
};

// A stream compaction of the keys up to the end of a bucket.
struct Filter {
    Source source;
    RadixSearch *search; // that found the bucket
    Sample sample;       // in which it was found, unless its keys are null
    Flags flags;
    Selected out;
    int index_base;
    int64_t least, room;
    int64_t *listed; // null, or for the count. It gets 0 unless that is from `least` to `room`

    // The position after the last key that passes with the bucket's greatest rank.
    PP_DEVICE int64_t end_of_ties(int64_t n) const
    {
        const RadixBucket &bucket = search->bucket;
        if (!sample.keys)
            return bucket.position + bucket.position_span(n) + 1;
        const int last = bucket.position + bucket.position_span(sample_length);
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
    const Rank bound = filter.search->bucket.rank + filter.search->bucket.rank_span(sizeof(Key));
    const int64_t end_of_ties = filter.end_of_ties(source.n);
    const auto within_stretch = [](int64_t count) {
        return int(max(min(count, int64_t(stretch)), int64_t(0)));
    };

    const int tiles = ceil_div(source.n, tile_length);
    if (blockIdx.x >= tiles)
        return;
    for (int64_t tile = blockIdx.x; tile < tiles; tile += gridDim.x) {
        uint64_t counts = 0; // in 16 bits for each round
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
            filter.flags.words[word + lane_id()] = own;
            counts |= uint64_t(__popc(own)) << 16 * round;
        }

        constexpr uint64_t all_rounds = 0x0001'0001'0001'0001;
        uint64_t totals, starts = Block::exclusive_sum(counts, totals);
        starts += totals * all_rounds << 16;
        uint16_t *const word_starts = filter.flags.word_starts + tile * tile_words + threadIdx.x;
#pragma unroll
        for (int round = 0; round < words_per_thread; round++)
            word_starts[round * block_threads] = starts >> 16 * round;
        if (threadIdx.x == 0)
            filter.flags.tile_starts[tile] = totals * all_rounds >> 48;
    }

    // Only first threads have written what the last block reads.
    if (!is_last_block(&filter.search->finished_blocks, min(int(gridDim.x), tiles), [] {}))
        return;
    const int64_t passed = filter.flags.scan_tiles(tiles);
    if (filter.listed && threadIdx.x == 0)
        *filter.listed = filter.least <= passed && passed <= filter.room ? passed : 0;
}

// Each thread looks for the key of its place in the output, so writes are contiguous, and work is
// even however the flags are spread.
template <class Key>
__global__ void __launch_bounds__(block_threads)
    copy_flagged_kernel(const __grid_constant__ Filter filter)
{
    await_previous_kernel();
    const Source::View source = filter.source.view();
    const int64_t place = int64_t(blockIdx.x) * block_threads + threadIdx.x;
    if (place >= (filter.listed ? *filter.listed : filter.room))
        return;
    const int64_t at = filter.flags.find(place, ceil_div(source.n, tile_length));
    filter.out.store(place, static_cast<const Key *>(source.keys)[at],
                     source.indices ? load_bits(source.indices, filter.out.index_size, at)
                                    : at + filter.index_base);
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
        return launch(session, copy_flagged_kernel<Key>,
                      {ceil_div(filter.room, block_threads), block_threads, Start::early}, filter);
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
        filter.flags = {layout.add<uint32_t>(tiles * tile_words),
                        layout.add<uint16_t>(tiles * tile_words), layout.add<int64_t>(tiles)};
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
        filter.search = searches + 1;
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
    const Filter exact = {source, searches,        {},     filter.flags,
                          first,  args.index.base, args.k, args.k};
    return run_filter(session, args.order, exact, samples ? margins.room : args.n);
}

} // namespace pp
