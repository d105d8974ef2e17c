// Copies a few more than the first k keys of a flat array, in the order of their positions, for a
// sort to finish.
//
// A radix select finds a bound a little past the k-th key, one kernel flags the keys up to it, and
// another copies those. The host must know how many keys it sorts, so the list is padded with keys
// that go last. The bound comes from a random sample, as for Floyd and Rivest (1975). It includes a
// position, so the number that pass has one distribution whatever the keys are. If too few or too
// many pass, which happens under once in a million calls, the bound is found again among all keys.
#include <cmath>

#include "backend_cuda/common/dispatch.cuh"
#include "backend_cuda/device/team.cuh"
#include "backend_cuda/device/vectors.cuh"
#include "backend_cuda/select/radix_select.cuh"
#include "backend_cuda/sort/sample/sampling.cuh"

namespace pp
{
namespace
{

constexpr int block_threads = 256, block_warps = block_threads / warp_size;
constexpr int words_per_thread = 4, tile_words = words_per_thread * block_threads;
constexpr int tile_length = tile_words * warp_size;

struct Sample {
    int length; // 0 if there is none
    uint64_t seed;

    PP_DEVICE int64_t position(int i, int64_t n) const { return SamplePlaces(seed, length, n)[i]; }
};

// It starts zeroed.
struct FilterState {
    RadixBucket bound;
    unsigned finished_blocks;
    int64_t count; // of the flags, or 0 until there are from k to `room` of them
};

// A stream compaction of the keys up to the end of a bucket.
struct Filter {
    pp_sort_order order;
    const void *keys;
    int64_t n, k, room;
    Sample sample; // in which the bucket was found
    FilterState *state;
    uint32_t *flags;      // a bit for each key
    int64_t *tile_starts; // the flags that are set before each tile

    PP_HOST_DEVICE int tiles() const { return ceil_div(n, tile_length); }

    // No key that passes goes after this one.
    PP_DEVICE uint64_t padding() const
    {
        return pp_key_of_rank(order.key_type, ascending_rank(order, state->bound.greatest));
    }

    // The position after the last key that passes with the bucket's greatest rank.
    PP_DEVICE int64_t end_of_ties() const
    {
        return sample.length ? sample.position(state->bound.end - 1, n) + 1 : state->bound.end;
    }
};

// Also clears the states, which spares a launch.
__global__ void sample_kernel(const Filter filter, void *sample, int cleared_words)
{
    release_next_kernel();
    const int i = blockIdx.x * block_threads + threadIdx.x;
    const int key_size = pp_type_size(filter.order.key_type);
    store_bits(sample, key_size, i,
               load_bits(filter.keys, key_size, filter.sample.position(i, filter.n)));
    if (i < cleared_words)
        reinterpret_cast<uint64_t *>(filter.state)[i] = 0;
}

// For one block. Turns the tiles' counts into their starts, and returns their total.
PP_DEVICE int64_t scan_tiles(int64_t *tile_starts, int tiles)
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

template <class Key, class RankOf>
__global__ void __launch_bounds__(block_threads, 4)
    flag_kernel(const __grid_constant__ Filter filter, const RankOf rank_of)
{
    using Rank = decltype(rank_of(Key()));
    constexpr int batch = 16, stretch = warp_size * warp_size;
    await_previous_kernel();
    FilterState &state = *filter.state;
    if (state.count)
        return;
    const Key *const keys = static_cast<const Key *>(filter.keys);
    const Rank bound = state.bound.greatest;
    const int64_t end_of_ties = filter.end_of_ties();
    const auto within_stretch = [](int64_t count) {
        return int(max(min(count, int64_t(stretch)), int64_t(0)));
    };

    for (int64_t tile = blockIdx.x; tile < filter.tiles(); tile += gridDim.x) {
        int count = 0, total;
#pragma unroll 1
        for (int round = 0; round < words_per_thread; round++) {
            // A warp flags a stretch of keys, and each lane keeps one word.
            const int64_t word = tile * tile_words + (round * block_warps + warp_id()) * warp_size;
            const int64_t first = word * warp_size + lane_id();
            const int left = within_stretch(filter.n - first);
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
        Block::exclusive_sum(count, total);
        if (threadIdx.x == 0)
            filter.tile_starts[tile] = total;
    }

    // Only first threads have written what the last block reads.
    if (!is_last_block(&state.finished_blocks, gridDim.x, [] {}))
        return;
    const int64_t passed = scan_tiles(filter.tile_starts, filter.tiles());
    if (threadIdx.x == 0 && filter.k <= passed && passed <= filter.room)
        state.count = passed;
}

// A tile's flags in shared memory, with the counts of a rank and select structure.
struct TileFlags {
    uint32_t words[tile_words];
    uint16_t starts[tile_words]; // the flags that are set before each word

    // For all threads.
    PP_DEVICE void load(const uint32_t *flags)
    {
        using Words = Vector<uint32_t, words_per_thread>;
        const Words own = reinterpret_cast<const Words *>(flags)[threadIdx.x];
        int count = 0, total;
#pragma unroll
        for (const uint32_t word : own.items)
            count += __popc(word);
        int start = Block::exclusive_sum(count, total);
#pragma unroll
        for (int i = 0; i < words_per_thread; start += __popc(own.items[i++])) {
            words[threadIdx.x * words_per_thread + i] = own.items[i];
            starts[threadIdx.x * words_per_thread + i] = start;
        }
        __syncthreads();
    }

    // The position of a set flag, by its number.
    PP_DEVICE int find(int number) const
    {
        int word = 0, bit = 0;
#pragma unroll
        for (int step = tile_words / 2; step; step /= 2)
            word += starts[word + step] <= number ? step : 0;
#pragma unroll
        for (int step = warp_size / 2; step; step /= 2)
            bit +=
                __popc(words[word] & lanes_below(bit + step)) <= number - starts[word] ? step : 0;
        return word * warp_size + bit;
    }
};

// Each thread looks for the key of its place in the output, so writes are contiguous. A column of
// the grid shares a tile.
template <class Key>
__global__ void __launch_bounds__(block_threads, most_resident_threads / block_threads)
    copy_flagged_kernel(const __grid_constant__ Filter filter, Selected out, int index_base)
{
    constexpr int batch = 4;
    struct Flagged {
        Key key;
        int at;
    };
    out.key_size = sizeof(Key);
    __shared__ TileFlags flags;
    await_previous_kernel();
    const int64_t tile = blockIdx.x, start = filter.tile_starts[tile], total = filter.state->count;
    const int count = (tile + 1 < gridDim.x ? filter.tile_starts[tile + 1] : total) - start;
    if (!blockIdx.y || count > blockIdx.y * batch * block_threads) {
        const int64_t first = tile * tile_length;
        flags.load(filter.flags + tile * tile_words);
        for_each_loaded<batch>(
            count, block_threads, blockIdx.y, gridDim.y,
            [&](int number) {
                const int at = flags.find(number);
                return Flagged{static_cast<const Key *>(filter.keys)[first + at], at};
            },
            [&](Flagged flagged, int number) {
                out.store(start + number, flagged.key, first + flagged.at + index_base);
            });
    }
    // The first row pads the list.
#pragma unroll 1
    for (int64_t at = total + tile * block_threads + threadIdx.x; !blockIdx.y && at < filter.room;
         at += int64_t(gridDim.x) * block_threads)
        out.store(at, filter.padding(), 0);
}

// Finds the bound among the keys that `select` names, and flags all keys up to it.
parprim_status flag_keys(const Session &session, const Filter &filter, RadixSelect select,
                         int64_t blocks)
{
    select.bound = &filter.state->bound;
    select.skips = &filter.state->count;
    PP_TRY(radix_select(session, select, Start::early));
    const pp_sort_order order = filter.order;
    return with_key_ranking(order.key_type, order.descending, [&](auto key, auto rank_of) {
        return launch(session, flag_kernel<decltype(key), decltype(rank_of)>,
                      {blocks, block_threads, Start::early}, filter, rank_of);
    });
}

// How many samples lie among some number of the first keys is about a Poisson count, or less
// spread.
struct SampleMargins {
    int length;    // of the sample
    int64_t place; // the earliest for the bound. Fewer samples lie among the first k keys
    int64_t end;   // The bound may lie just before this place, which saves passes
    int64_t room;  // More samples than that lie among this many first keys

    SampleMargins(int64_t n, int64_t k)
    {
        length = n >= 32 << 20 ? 64 << 10 : 16 << 10;
        const double keys_per_sample = double(n) / length, mean = k / keys_per_sample;
        place = int64_t(mean + 5 * std::sqrt(mean) + 4);
        end = place + int64_t(std::sqrt(double(place))) + 4;
        room = int64_t((end + 6 * std::sqrt(double(end)) + 16) * keys_per_sample);
    }
};

} // namespace

parprim_status collect_first_keys(const Session &session, const pp_partial_sort_args &args,
                                  Candidates &candidates)
{
    const SampleMargins margins(args.n, args.k);
    const int key_size = pp_type_size(args.order.key_type);
    candidates.n = margins.room;
    Filter filter = {args.order, args.keys, args.n, args.k, candidates.n};
    RadixSelect among_all = {args.order, args.keys, args.n, nullptr, 1, {args.k - 1}};
    RadixSelect in_sample = {args.order, nullptr, margins.length, nullptr, 1, {margins.place}};
    among_all.room = filter.room;
    in_sample.room = margins.end;
    const int64_t tiles = filter.tiles(), multiprocessors = session.gpu->multiprocessors;
    void *sample;
    size_t zeroed_bytes;
    PP_TRY(take_scratch(session, [&](Layout &layout) {
        filter.state = layout.add<FilterState>(1);
        among_all.state = layout.add<char>(radix_state_bytes(args.n, 1));
        in_sample.state = layout.add<char>(radix_state_bytes(margins.length, 1));
        zeroed_bytes = layout.bytes();
        in_sample.keys = sample = layout.add<char>(margins.length * key_size);
        filter.flags = layout.add<uint32_t>(tiles * tile_words);
        filter.tile_starts = layout.add<int64_t>(tiles);
        candidates.items = Selected::arrange(layout, args, candidates.n);
    }));

    pp_note_method(session.call, "sampled filter");
    Filter sampled = filter;
    sampled.sample = {margins.length, sampling_seed()};
    PP_TRY(launch(session, sample_kernel, {margins.length / block_threads, block_threads}, sampled,
                  sample, zeroed_bytes / sizeof(uint64_t)));
    PP_TRY(flag_keys(session, sampled, in_sample, tiles));
    // Fewer blocks find out sooner that they have nothing to do.
    PP_TRY(flag_keys(session, filter, among_all, std::min(tiles, 2 * multiprocessors)));

    // All flags may lie in a few tiles.
    const int rows = std::clamp<int64_t>(32 * multiprocessors / tiles, 1, 16);
    return with_width(key_size, [&](auto key) {
        return launch(session, copy_flagged_kernel<decltype(key)>,
                      {tiles, block_threads, Start::early, 0, rows}, filter, candidates.items,
                      args.index.base);
    });
}

} // namespace pp
