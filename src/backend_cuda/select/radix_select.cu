// Finds the key at a place by its digits, from the most significant: each pass counts the next 11
// bits of the keys that are still in question, and keeps the bucket that holds the place.
//
// As in AIR top-k (Zhang and others, 2023), the last block to finish chooses the bucket. It departs
// from that in copying no keys, and in going on to the digits of positions, which settles ties as a
// stable sort does. Only the first of those passes reads all keys. A bucket also shrinks to the
// ranks that its pass saw, and places in one bucket share a count. Where a few probes show a small
// range, a first pass counts each rank in that. So no input takes more than one read for each digit
// of the key, and two more.
//
// All passes are one launch. Blocks draw tickets for parts of them, and wait for the pass before
// their ticket's. Running blocks hold all earlier tickets, so the grid need not fit the GPU.
#include "backend_cuda/select/radix_select.cuh"

#include "backend_cuda/common/dispatch.cuh"
#include "backend_cuda/device/team.cuh"
#include "backend_cuda/device/vectors.cuh"
#include "backend_cuda/sort/common/entry.cuh"
#include "backend_cuda/sort/sample/sampling.cuh"

namespace pp
{
namespace
{

constexpr int digit_bits = 11, digit_values = 1 << digit_bits;
constexpr int block_threads = 512, digits_per_thread = digit_values / block_threads;
constexpr int batch = 4, chunk_length = 16 * block_threads;

// The counts of one bucket's digits, and what else a pass sees of its ranks. An empty one is all
// zeros.
template <class Count>
struct Histogram {
    unsigned long long inverted_least, greatest;
    unsigned has_finer_bits; // some rank is not the least of its bin
    Count counts[digit_values];

    PP_DEVICE void clear()
    {
        for (int i = threadIdx.x; i < digit_values; i += block_threads)
            counts[i] = 0;
        if (threadIdx.x == 0)
            inverted_least = greatest = has_finer_bits = 0;
    }

    template <class Total>
    PP_DEVICE void add_to(Total &total) const
    {
        for (int i = threadIdx.x; i < digit_values; i += block_threads)
            if (counts[i])
                atomicAdd(&total.counts[i], counts[i]);
        if (threadIdx.x == 0) {
            atomicMax(&total.inverted_least, inverted_least);
            atomicMax(&total.greatest, greatest);
            atomicOr(&total.has_finer_bits, has_finer_bits);
        }
    }
};

// In place of a count of settled places. It needs no fence, since the blocks then read nothing.
constexpr unsigned all_written = UINT32_MAX;

struct State {
    unsigned tickets;
    alignas(line_bytes) unsigned settled; // each pass adds the number of places
    RadixBucket buckets[2][most_places];  // by the parity of the pass that counts them
    unsigned finished_blocks[most_places];
    Histogram<unsigned long long> totals[most_places]; // only `count` of them have memory
};

// What a pass counts: the first bits of a key's distance from its bucket's least rank or, once the
// ranks tell no more, from its first position.
struct Digit {
    bool of_rank;
    int shift;

    PP_DEVICE explicit Digit(const RadixBucket &bucket) : of_rank(bucket.least != bucket.greatest)
    {
        const uint64_t span =
            of_rank ? bucket.greatest - bucket.least : bucket.end - bucket.begin - 1;
        shift = max(bit_length(span) - digit_bits, 0);
    }
};

template <class Key>
PP_DEVICE Key load_probe(const RadixSelect &select)
{
    return static_cast<const Key *>(select.keys)[SamplePlaces(0, warp_size, select.n)[lane_id()]];
}

// For whole warps, with the rank of a probe in each lane. If one digit tells all ranks around the
// probes apart, a small range of keys takes one pass.
template <class Rank>
PP_DEVICE RadixBucket all_keys(const RadixSelect &select, Rank probe)
{
    const uint64_t greatest = pp_greatest_rank(select.order.key_type);
    const uint64_t low = least_in_lanes<warp_size>(probe),
                   high = Rank(~least_in_lanes<warp_size>(Rank(~probe)));
    if (high - low >= digit_values)
        return {0, greatest, 0, select.n};
    const uint64_t slack = (digit_values - 1 - (high - low)) / 2;
    RadixBucket bucket = {low - min(slack, low), high + min(slack, greatest - high), 0, select.n};
    bucket.is_open = true;
    return bucket;
}

// ---- One pass. Every function is for all threads. ----

template <class Key>
using Keys = Vector<Key, sizeof(Key) == 1 ? 8 : Vector<Key>::width>;

template <class Key, class RankOf>
PP_DEVICE void count_digits(const Key *keys, RankOf rank_of, const RadixBucket &bucket, int block,
                            int blocks, Histogram<uint32_t> &histogram)
{
    using Rank = decltype(rank_of(Key()));
    const Digit digit(bucket);
    const Rank first = bucket.least, last = bucket.greatest;
    const Rank least = bucket.is_open ? 0 : first, span = bucket.is_open ? ~Rank(0) : last - first;
    Rank low = span, high = 0, ones = 0;
    const auto count = [&](auto digit_of) {
        for_each_item<Keys<Key>, batch>(
            keys + bucket.begin, bucket.end - bucket.begin, block_threads, block, blocks,
            [&](Key key, int64_t at) {
                if (const Rank offset = rank_of(key) - least; offset <= span) {
                    atomicAdd(&histogram.counts[digit_of(offset, at)], 1);
                    low = min(low, offset), high = max(high, offset), ones |= offset;
                }
            });
    };
    histogram.clear();
    __syncthreads();
    if (bucket.is_open)
        count([&](Rank rank, int64_t) { return uint32_t(min(max(rank, first), last) - first); });
    else if (digit.of_rank)
        count([&](Rank offset, int64_t) { return uint32_t(offset >> digit.shift); });
    else
        count([&](Rank, int64_t at) { return uint32_t(at >> digit.shift); });
    const bool has_finer_bits = __syncthreads_or((ones & ((Rank(1) << digit.shift) - 1)) != 0);
    Block::join_ranges(low, high);
    if (threadIdx.x == 0) {
        histogram.inverted_least = ~uint64_t(least + low);
        histogram.greatest = least + high;
        histogram.has_finer_bits = has_finer_bits;
    }
    __syncthreads();
}

// One value of a digit, and its keys.
struct Bin {
    int value;
    int64_t before, size;
};

struct SeenRanks {
    uint64_t least, greatest;
    bool have_finer_bits;
};

// For one thread. Returns the part of the bucket that is in the bin, which has place j.
PP_DEVICE RadixBucket enter_bin(const RadixSelect &select, int j, RadixBucket bucket, Bin bin,
                                SeenRanks seen)
{
    const Digit digit(bucket);
    const uint64_t offset = uint64_t(bin.value) << digit.shift, width = uint64_t(1) << digit.shift;
    if (bucket.is_open) {
        const uint64_t rank = bucket.least + offset;
        bucket.least = offset ? rank : seen.least;
        bucket.greatest = rank < bucket.greatest ? rank : seen.greatest;
        bucket.is_open = false;
    } else if (digit.of_rank) {
        const uint64_t first = bucket.least + offset;
        bucket.least = max(first, seen.least);
        bucket.greatest =
            seen.have_finer_bits ? first + min(width - 1, seen.greatest - first) : first;
    } else {
        bucket.begin += offset;
        bucket.end = min(bucket.end, bucket.begin + int64_t(width));
    }
    // Where a tie lies at every position, they are in the order of their places.
    if (bucket.least == bucket.greatest && bin.size == bucket.end - bucket.begin) {
        bucket.begin += select.places[j] - bin.before;
        bucket.end = bucket.begin + 1;
        bin = {bin.value, select.places[j], 1};
    }
    bucket.before = bin.before;

    if (!select.out) {
        bucket.is_final = bin.before + bin.size <= select.room;
        if (bucket.is_final)
            *select.bound = bucket;
        return bucket;
    }
    const parprim_type type = select.order.key_type;
    const uint64_t rank = ascending_rank(select.order, bucket.least);
    const bool has_key = bucket.least == bucket.greatest && pp_rank_tells_key(type, rank);
    bucket.is_final = has_key || bucket.end == bucket.begin + 1;
    if (bucket.is_final)
        store_bits(select.out, pp_type_size(type), j,
                   has_key ? pp_key_of_rank(type, rank)
                           : load_bits(select.keys, pp_type_size(type), bucket.begin));
    return bucket;
}

// Writes the next bucket of each place that has a bit in `places`. Tells whether all are final.
template <class Count>
PP_DEVICE bool choose_bins(const RadixSelect &select, unsigned places, const RadixBucket bucket,
                           const Histogram<Count> &histogram, RadixBucket *next)
{
    const SeenRanks seen = {~histogram.inverted_least, histogram.greatest,
                            bool(histogram.has_finer_bits)};
    int64_t counts[digits_per_thread], own = 0, total;
#pragma unroll
    for (int i = 0; i < digits_per_thread; i++)
        own += counts[i] = histogram.counts[digits_per_thread * threadIdx.x + i];
    const int64_t first = bucket.before + Block::exclusive_sum(own, total);
    __shared__ Bin bins[most_places];
    for (unsigned left = places; left; left &= left - 1) {
        const int j = __ffs(left) - 1;
        if (select.places[j] < first || select.places[j] >= first + own)
            continue;
        Bin bin = {digits_per_thread * int(threadIdx.x), first, counts[0]};
#pragma unroll
        for (int i = 1; i < digits_per_thread; i++)
            if (bin.before + bin.size <= select.places[j])
                bin = {bin.value + 1, bin.before + bin.size, counts[i]};
        bins[j] = bin;
    }
    __syncthreads();
    bool is_final = true;
    if (const int j = threadIdx.x; j < most_places && places >> j & 1)
        is_final = (next[j] = enter_bin(select, j, bucket, bins[j], seen)).is_final;
    return __syncthreads_and(is_final);
}

// Once the bound is known. Calls that need the list are rare, so this is written for brevity.
template <class Key, class RankOf>
PP_DEVICE void list_keys(const RadixSelect &select, RankOf rank_of)
{
    if (!select.list.entries)
        return;
    using Listed = Entry<decltype(rank_of(Key()))>;
    const uint64_t greatest = select.bound->greatest;
    const int64_t end = select.bound->end;
    for_each_loaded<batch>(
        select.n, block_threads, blockIdx.x, gridDim.x,
        [&](int64_t at) { return rank_of(static_cast<const Key *>(select.keys)[at]); },
        [&](auto rank, int64_t at) {
            if (rank < greatest || (rank == greatest && at < end))
                Listed{rank, uint32_t(at)}.store(static_cast<Listed *>(select.list.entries) +
                                                 atomicAdd(select.list.length, 1));
        });
}

// ---- A block for each place ----

template <class Key, class RankOf>
__global__ void __launch_bounds__(block_threads)
    one_block_kernel(const __grid_constant__ RadixSelect select, const RankOf rank_of)
{
    __shared__ Histogram<uint32_t> histogram;
    __shared__ RadixBucket chosen[most_places];
    await_previous_kernel();
    if (select.skips && *select.skips)
        return;
    const RadixBucket first = all_keys(select, rank_of(load_probe<Key>(select)));
    for (RadixBucket bucket = first; !bucket.is_final; bucket = chosen[blockIdx.x]) {
        count_digits(static_cast<const Key *>(select.keys), rank_of, bucket, 0, 1, histogram);
        choose_bins(select, 1 << blockIdx.x, bucket, histogram, chosen);
    }
    list_keys<Key>(select, rank_of);
}

// ---- Passes that blocks share ----

// A block's share of a pass.
struct Part {
    unsigned pass;
    unsigned places, finished_places; // a bit for each in this bucket, and for each that is found
    int leader;                       // the first of those in this bucket
    int block, blocks;                // among those that count this bucket
    RadixBucket bucket;
};

// For one warp. The part has no places once all are found.
template <class Key, class RankOf>
PP_DEVICE void draw_part(const RadixSelect &select, RankOf rank_of, State &state, Part &part)
{
    // Only the first pass needs this, but loading it here overlaps the wait for the ticket.
    const Key probe = load_probe<Key>(select);
    const unsigned ticket = __shfl_sync(all_lanes, lane_id() ? 0 : atomicAdd(&state.tickets, 1), 0);
    const unsigned pass = ticket / gridDim.x, slot = ticket % gridDim.x;
    if (await_count(&state.settled, pass * select.count) == all_written) {
        part.places = 0;
        return;
    }

    const int j = min(lane_id(), select.count - 1);
    const RadixBucket bucket = pass ? state.buckets[pass % 2][j] : all_keys(select, rank_of(probe));
    const unsigned wanted = lanes_below(select.count);
    const unsigned finished = __ballot_sync(all_lanes, bucket.is_final) & wanted;
    // Buckets are the same or apart, and none is empty.
    const unsigned places = __match_any_sync(all_lanes, bucket.before) & wanted & ~finished;
    const bool leads = __ffs(places) - 1 == lane_id();
    const unsigned leaders = __ballot_sync(all_lanes, leads), buckets = __popc(leaders);
    const unsigned own = __popc(leaders & lanes_below(lane_id()));
    if (!leaders && lane_id() == 0)
        part.places = 0;
    else if (leads && own == slot % buckets)
        part = {pass,
                places,
                own ? 0 : finished,
                lane_id(),
                int(slot / buckets),
                int(ceil_div(gridDim.x - own, buckets)),
                bucket};
}

template <class Key, class RankOf>
__global__ void __launch_bounds__(block_threads, 2)
    shared_passes_kernel(const __grid_constant__ RadixSelect select, const RankOf rank_of)
{
    __shared__ Histogram<uint32_t> histogram;
    __shared__ Part part;
    State &state = *static_cast<State *>(select.state);
    await_previous_kernel();
    if (select.skips && *select.skips)
        return;
    for (;;) {
        if (warp_id() == 0)
            draw_part<Key>(select, rank_of, state, part);
        __syncthreads();
        if (!part.places)
            return list_keys<Key>(select, rank_of);
        // The blocks of all buckets read in step, so that L2 serves all but one of them.
        count_digits(static_cast<const Key *>(select.keys), rank_of, part.bucket, part.block,
                     part.blocks, histogram);
        Histogram<unsigned long long> &total = state.totals[part.leader];
        histogram.add_to(total);
        if (!is_last_block(&state.finished_blocks[part.leader], part.blocks))
            continue;

        RadixBucket *const next = state.buckets[(part.pass + 1) % 2];
        const bool are_final = choose_bins(select, part.places, part.bucket, total, next);
        const unsigned settled = __popc(part.places | part.finished_places);
        if (are_final && settled == select.count && select.out) {
            static_cast<volatile unsigned &>(state.settled) = all_written;
            return;
        }
        total.clear();
        if (threadIdx.x < most_places && part.finished_places >> threadIdx.x & 1)
            next[threadIdx.x].is_final = true;
        __syncthreads();
        if (threadIdx.x == 0)
            add_to_count(&state.settled, settled);
    }
}

} // namespace

size_t radix_state_bytes(int64_t n, int count)
{
    return n > most_for_one_block ? offsetof(State, totals) + count * sizeof(*State::totals) : 0;
}

parprim_status radix_select(const Session &session, const RadixSelect &select, Start start)
{
    pp_note_method(session.call, "radix select");
    const int64_t parts =
        std::min<int64_t>(ceil_div(select.n, chunk_length) * select.count,
                          std::max(2 * session.gpu->multiprocessors, select.count));
    const pp_sort_order order = select.order;
    return with_key_ranking(order.key_type, order.descending, [&](auto key, auto rank_of) {
        using Key = decltype(key);
        using RankOf = decltype(rank_of);
        if (select.n <= most_for_one_block)
            return launch(session, one_block_kernel<Key, RankOf>,
                          {select.count, block_threads, start}, select, rank_of);
        return launch(session, shared_passes_kernel<Key, RankOf>, {parts, block_threads, start},
                      select, rank_of);
    });
}

} // namespace pp
