// Finds the key at a place by its digits, from the most significant: each pass counts the next 11
// bits of the keys that are still in question, and keeps the bucket that holds the place.
//
// As in AIR top-k (Zhang and others, 2023), the last block to finish chooses the bucket, so the
// host launches every pass that may be needed and the rest end at once. It departs from that in
// copying no keys, and in going on to the digits of positions, which settles ties as a stable sort
// does. Only the first of those passes reads all keys. So no input takes more than one read for
// each digit of the key, and one more. A pass whose keys all share its digit also passes over the
// further bits that they share.
#include "backend_cuda/select/radix_select.cuh"

#include "backend_cuda/common/dispatch.cuh"
#include "backend_cuda/device/team.cuh"

namespace pp
{
namespace
{

constexpr int block_threads = 512, batch = 16, chunk_length = batch * block_threads;
// One block takes this many keys through all passes sooner than launches would.
constexpr int most_for_one_block = 4 * chunk_length;

// What a pass counts: some bits of the ranks or, once those tell no more, of the positions.
struct Digit {
    bool of_rank;
    int shift, bits;

    PP_DEVICE Digit(const RadixBucket &bucket, int key_size, int64_t n)
        : of_rank(bucket.rank_span(key_size) && !bucket.is_single)
    {
        const int unknown =
            bit_length(of_rank ? bucket.rank_span(key_size) : bucket.position_span(n));
        bits = min(unknown, digit_bits);
        shift = unknown - bits;
    }
};

// For all threads. Counts the digits of the bucket's keys in this block's chunks.
template <class Key, class RankOf>
PP_DEVICE void count_digits(const Source::View &source, RankOf rank_of, const RadixBucket &bucket,
                            Digit digit, int block, int blocks, uint32_t *counts, SeenBits &seen)
{
    using Rank = decltype(rank_of(Key()));
    const Key *const keys = static_cast<const Key *>(source.keys) + bucket.position;
    const int64_t length =
        min(uint64_t(source.n) - bucket.position, bucket.position_span(source.n) + 1);
    const Rank least = bucket.rank, span = bucket.rank_span(sizeof(Key));
    Rank ones = 0, zeros = 0;
    const auto count = [&](auto digit_of) {
        for_own_items<sizeof(Key) == 8 ? batch / 2 : batch>(
            length, block_threads, block, blocks, [&](int64_t at) { return keys[at]; },
            [&](Key key, int64_t at) {
                if (const Rank offset = rank_of(key) - least; offset <= span) {
                    atomicAdd(&counts[digit_of(offset, at)], 1);
                    ones |= offset, zeros |= ~offset;
                }
            });
    };
    if (digit.of_rank)
        count([&](Rank offset, int64_t) { return uint32_t(offset >> digit.shift); });
    else
        count([&](Rank, int64_t at) { return uint32_t(at >> digit.shift); });
#pragma unroll
    for (int distance = warp_size / 2; distance; distance /= 2) {
        ones |= __shfl_xor_sync(all_lanes, ones, distance);
        zeros |= __shfl_xor_sync(all_lanes, zeros, distance);
    }
    if (lane_id() == 0)
        SeenBits{ones, zeros}.add_to(seen);
}

// For all threads, with the counts of four neighbouring digits each. Returns the new bucket.
PP_DEVICE RadixBucket choose_bucket(const RadixSelect &select, int64_t n, RadixBucket bucket,
                                    Digit digit, const int64_t (&counts)[4], const SeenBits &seen)
{
    static_assert(4 * block_threads == digit_values);
    __shared__ RadixBucket chosen;
    const parprim_type type = select.order.key_type;
    const int key_size = pp_type_size(type);
    const int64_t place = select.places[blockIdx.y];
    int64_t total;
    int64_t before =
        bucket.before + Block::exclusive_sum(counts[0] + counts[1] + counts[2] + counts[3], total);
    int value = -1;
    int64_t size = 0;
#pragma unroll
    for (int i = 0; i < 4; before += counts[i++])
        if (before <= place && place < before + counts[i])
            value = 4 * threadIdx.x + i, bucket.before = before, size = counts[i];

    if (value >= 0) {
        const int varying = bit_length(uint64_t(seen.ones & seen.zeros));
        if (digit.of_rank && varying < digit.shift)
            bucket.rank += seen.ones >> varying << varying,
                bucket.rank_bits = 8 * key_size - varying;
        else if (digit.of_rank)
            bucket.rank += uint64_t(value) << digit.shift, bucket.rank_bits += digit.bits;
        else
            bucket.position += uint64_t(value) << digit.shift, bucket.position_bits += digit.bits;
        bucket.is_single = size == 1;
        const uint64_t ascending =
            select.order.descending ? bucket.rank ^ pp_greatest_rank(type) : bucket.rank;
        const bool has_key = !bucket.rank_span(key_size) && pp_rank_tells_key(type, ascending);
        const bool has_position = !bucket.position_span(n);
        bucket.is_final = select.out ? has_key || has_position : bucket.before + size == place + 1;
        if (select.out && bucket.is_final)
            store_bits(select.out, key_size, blockIdx.y,
                       has_key ? pp_key_of_rank(type, ascending)
                               : load_bits(select.source.keys, key_size, bucket.position));
        chosen = bucket;
    }
    __syncthreads();
    return chosen;
}

// Each row of the grid searches for one place.
template <class Key, class RankOf>
__global__ void __launch_bounds__(block_threads, 2)
    radix_select_kernel(const __grid_constant__ RadixSelect select, const RankOf rank_of)
{
    __shared__ uint32_t block_counts[digit_values];
    __shared__ SeenBits seen;
    await_previous_kernel();
    const Source::View source = select.source.view();
    // A list is mostly far shorter than the array for which the grid was sized.
    const int blocks = min(ceil_div(source.n, chunk_length), int64_t(gridDim.x));
    const bool is_alone = select.source.n <= most_for_one_block || source.n <= chunk_length;
    if (blockIdx.x >= blocks)
        return;
    RadixSearch &search = select.searches[blockIdx.y];
    RadixBucket bucket = search.bucket;
    if (bucket.is_final)
        return;

    do {
        const Digit digit(bucket, sizeof(Key), source.n);
        for (int i = threadIdx.x; i < digit_values; i += block_threads)
            block_counts[i] = 0;
        if (threadIdx.x == 0)
            seen = {};
        __syncthreads();
        count_digits<Key>(source, rank_of, bucket, digit, blockIdx.x, blocks, block_counts, seen);
        __syncthreads();
        if (!is_alone) {
            for (int i = threadIdx.x; i < digit_values; i += block_threads)
                if (block_counts[i])
                    atomicAdd(&search.counts[i], block_counts[i]);
            if (threadIdx.x == 0)
                seen.add_to(search.seen);
            if (!is_last_block(&search.finished_blocks, blocks))
                return;
            // The choice of the bucket has a barrier before it reads these.
            if (threadIdx.x == 0)
                seen = {atomicExch(&search.seen.ones, 0), atomicExch(&search.seen.zeros, 0)};
        }
        int64_t counts[4];
#pragma unroll
        for (int i = 0; i < 4; i++)
            counts[i] = is_alone ? block_counts[4 * threadIdx.x + i]
                                 : __ldcg(&search.counts[4 * threadIdx.x + i]);
#pragma unroll
        for (int i = 0; i < 4 && !is_alone; i++)
            search.counts[4 * threadIdx.x + i] = 0;
        bucket = choose_bucket(select, source.n, bucket, digit, counts, seen);
    } while (is_alone && !bucket.is_final);
    if (threadIdx.x == 0)
        search.bucket = bucket;
}

int most_passes(const RadixSelect &select)
{
    const int64_t n = select.source.n;
    if (n <= most_for_one_block)
        return 1;
    const int rank_bits = 8 * pp_type_size(select.order.key_type);
    return ceil_div(rank_bits, digit_bits) + ceil_div(64 - __builtin_clzll(n - 1), digit_bits);
}

} // namespace

parprim_status radix_select(const Session &session, const RadixSelect &select, Start start)
{
    pp_note_method(session.call, "radix select");
    const int passes = most_passes(select);
    // All rows run at once and read in step, so that L2 serves all but one of them.
    const int64_t blocks =
        std::min<int64_t>(passes > 1 ? ceil_div(select.source.n, chunk_length) : 1,
                          std::max(2 * session.gpu->multiprocessors / select.count, 1));
    Grid grid = {blocks, block_threads, start, 0, select.count};
    const pp_sort_order order = select.order;
    return with_key_ranking(order.key_type, order.descending, [&](auto key, auto rank_of) {
        for (int pass = 0; pass < passes; pass++, grid.start = Start::early)
            PP_TRY(launch(session, radix_select_kernel<decltype(key), decltype(rank_of)>, grid,
                          select, rank_of));
        return parprim_status(PARPRIM_OK);
    });
}

} // namespace pp
