// find_ranges: the range and the exceptions of each numeric column, as core/columns/dictionary.h
// defines them, and the first bad offset of each string column, for a batch of columns at once.
//
// fences.cu first sets the fences. The pass over the rows is a grid-stride
// reduction. Each block keeps a copy of the dictionary's buckets in shared memory, and sends one
// thread to the dictionary itself for each rank that is new to it. If there were exceptions, a last
// kernel finds the position of each by counting the lesser ones.
#include "backend_cuda/columns/fences.cuh"
#include "backend_cuda/device/team.cuh"

namespace pp
{
namespace
{

// The counters start at zero, so a minimum is found as the maximum of the inverted values.
enum { INVERTED_LOW, HIGH, EXCEPTIONS, EXCEPTIONS_BELOW, COLUMN_COUNTERS };
constexpr int INVERTED_FIRST_BAD = EXCEPTIONS;
static_assert(PP_COLUMN_BATCH * COLUMN_COUNTERS <= Workspace::most_counters);

// These bits are set in the count of exceptions.
constexpr unsigned long long dictionary_flag = 1ull << 32, overflow_flag = 1ull << 33;

// Large blocks leave most of the L1 cache free, since each has one table.
constexpr int range_threads = 512, range_blocks_for_each_multiprocessor = 2;
constexpr int range_tile_rows = range_threads * row_batch;

struct Batch : ColumnBatch {
    int blocks_for_each;
    int cached_bits; // of a BucketCache

    PP_DEVICE int64_t first_row() const
    {
        return int64_t(blockIdx.x % blocks_for_each) * range_tile_rows;
    }
    // For one thread.
    PP_DEVICE void prefetch_tile(const pp_column &column, int64_t first) const
    {
        const int size = pp_type_size(column.type);
        if (first < n)
            prefetch_to_l2(static_cast<const char *>(column.data) + first * size,
                           min(n - first, int64_t(range_tile_rows)) * size);
    }

    PP_DEVICE int64_t stride() const { return int64_t(blocks_for_each) * range_tile_rows; }
};

// ---- Ranges ----

// A block's direct-mapped cache of the dictionary's buckets. It holds them all unless shared memory
// is small. The buckets that one search probes are near each other, so none of them share a slot.
struct BucketCache {
    static constexpr int claim_words = 64;
    // A search gives a bucket, or one of these.
    enum { OVERFLOWED = -1, UNKNOWN = -2 };

    const pp_column &column;
    uint64_t *slots;
    unsigned *claims; // a bit for each few home buckets, set while a thread adds a rank of theirs
    int last_slot;
    uint64_t fence;

    PP_DEVICE uint64_t operator[](int bucket) const { return slots[bucket & last_slot]; }

    PP_DEVICE void keep(int bucket, uint64_t rank) const
    {
        atomicExch(reinterpret_cast<unsigned long long *>(slots) + (bucket & last_slot), rank);
    }

    // For all threads of the block.
    PP_DEVICE void start() const
    {
        for (int i = threadIdx.x; i <= last_slot; i += range_threads)
            slots[i] = fence;
        if (threadIdx.x < claim_words)
            claims[threadIdx.x] = 0;
        __syncthreads();
    }

    template <class Rank>
    PP_DEVICE int home_of(Rank rank) const
    {
        return pp_home_bucket(rank, sizeof rank, column.dictionary.bits);
    }

    // Searches only the cache. The rank may be the low fence.
    template <class Rank>
    PP_DEVICE int find(Rank rank) const
    {
        int bucket = home_of(rank);
        if (rank == fence)
            return bucket;
        for (int probe = 1; probe <= PP_MAX_PROBES; probe++) {
            const Rank cached = PP_LOAD_RELAXED(uint64_t, slots + (bucket & last_slot));
            if (cached == rank)
                return bucket;
            if (cached == fence && bucket != home_of(Rank(fence)))
                break;
            bucket = pp_next_bucket(bucket, probe, column.dictionary.bits);
        }
        return UNKNOWN;
    }

    // Adds a rank to the dictionary, and caches the buckets that a search for it probes, unless
    // another thread has the claim. Thousands meet a new rank at once, and in global memory they
    // would take turns.
    template <class Rank>
    PP_DEVICE int try_to_add(Rank rank) const
    {
        int bucket = home_of(rank);
        unsigned *const claim = claims + bucket % claim_words;
        const unsigned bit = 1u << bucket / claim_words % 32;
        if (atomicOr(claim, bit) & bit)
            return UNKNOWN;
        const int found = pp_add_exception(&column, rank);
        for (int probe = 1; found >= 0 && bucket != found; probe++) {
            keep(bucket, PP_LOAD_RELAXED(uint64_t, column.dictionary.ranks + bucket));
            bucket = pp_next_bucket(bucket, probe, column.dictionary.bits);
        }
        if (found >= 0)
            keep(found, rank);
        atomicAnd(claim, ~bit);
        return found >= 0 ? found : OVERFLOWED;
    }
};

// Reads the thread's rows of the tile that starts at `first`, in a striped arrangement. A null, or
// a row past the end, gets the rank of another row. Returns false if there is no such row.
template <class Rank, class Source>
PP_DEVICE bool load_ranks(Rank (&ranks)[row_batch], const pp_column &column, Source numbers,
                          int64_t first, int64_t n)
{
    const int64_t row = first + opaque(threadIdx.x);
    if (first + range_tile_rows <= n && !column.validity) {
#pragma unroll
        for (int i = 0; i < row_batch; i++)
            ranks[i] = numbers.bits(row + i * range_threads);
        numbers.to_ranks(ranks);
        return true;
    }
    const int left = min(n - row, int64_t(range_tile_rows));
    unsigned valid = (1u << ceil_div(max(left, 0), range_threads)) - 1;
#pragma unroll
    for (int i = 0; i < row_batch; i++)
        ranks[i] = i * range_threads < left ? numbers.bits(row + i * range_threads) : 0;
    numbers.to_ranks(ranks);
    if (column.validity) {
        const uint64_t bit = row + column.first_bit;
        unsigned bits = 0;
#pragma unroll
        for (int i = 0; i < row_batch; i++)
            if (i * range_threads < left)
                bits |= (__ldg(column.validity + bit / 8 + i * range_threads / 8) >> bit % 8 & 1)
                        << i;
        valid = bits;
    }
    if (valid && valid != (1 << row_batch) - 1) {
        const Rank other = select(ranks, __ffs(valid) - 1);
#pragma unroll
        for (int i = 0; i < row_batch; i++)
            ranks[i] = valid >> i & 1 ? ranks[i] : other;
    }
    return valid;
}

template <class Rank>
struct Range {
    Rank low, high;

    PP_DEVICE bool has(Rank rank) const { return rank - low <= high - low; }
    PP_DEVICE void include(Rank least, Rank greatest)
    {
        low = min(low, least), high = max(high, greatest);
    }
};

// Widens the range to the ranks within the fences, and returns whether there are others.
template <class Rank>
PP_DEVICE bool widen(Range<Rank> &range, Range<Rank> fences, const Rank (&ranks)[row_batch])
{
    Range<Rank> all = {ranks[0], ranks[0]};
#pragma unroll
    for (int i = 1; i < row_batch; i++)
        all.include(ranks[i], ranks[i]);
    if (all.low >= fences.low && all.high <= fences.high) {
        range.include(all.low, all.high);
        return false;
    }
#pragma unroll
    for (int i = 0; i < row_batch; i++)
        range.include(fences.has(ranks[i]) ? ranks[i] : ~Rank(0),
                      fences.has(ranks[i]) ? ranks[i] : 0);
    return true;
}

// For whole warps: finds the flagged ranks' buckets, and calls found(i, bucket) with each. Returns
// false if the dictionary overflows. The votes bring the lanes together again after their searches.
template <class Rank, class Found>
PP_DEVICE bool search(const BucketCache &cache, const Rank (&ranks)[row_batch], unsigned flags,
                      Found found)
{
    while (__any_sync(all_lanes, flags)) {
        const int i = __ffs(flags) - 1;
        const Rank rank = select(ranks, i);
        int bucket = flags ? cache.find(rank) : 0;
        __syncwarp();
        if (bucket == BucketCache::UNKNOWN)
            bucket = cache.try_to_add(rank);
        if (flags && bucket >= 0)
            found(i, bucket), flags &= flags - 1;
        if (__any_sync(all_lanes, bucket == BucketCache::OVERFLOWED))
            return false;
    }
    return true;
}

// Finds this thread's part of the range, and adds its exceptions to the dictionary.
template <class Source>
PP_DEVICE Range<uint64_t> find_range(const Batch &batch, Source numbers, pp_fences given,
                                     const BucketCache &cache)
{
    using Rank = typename Source::Rank;
    const Range<Rank> fences = {Rank(given.low), Rank(given.high)};
    Range<Rank> range = {~Rank(0), 0};
    for (int64_t first = batch.first_row(); first < batch.n; first += batch.stride()) {
        if (threadIdx.x == 0)
            batch.prefetch_tile(cache.column, first + batch.stride());
        Rank ranks[row_batch];
        unsigned unknown = 0;
        if (load_ranks(ranks, cache.column, numbers, first, batch.n) &&
            widen(range, fences, ranks)) {
            make_opaque(ranks);
#pragma unroll
            for (int i = 0; i < row_batch; i++)
                unknown |=
                    (!fences.has(ranks[i]) & (Rank(cache[cache.home_of(ranks[i])]) != ranks[i]))
                    << i;
        }
        if (!search(cache, ranks, unknown, [](int, int) {}))
            break;
    }
    return {range.low <= range.high ? range.low : UINT64_MAX, range.high};
}

// Fences that have closed on one rank leave no range to find, but a bucket for each row. That is
// first taken to be its home, and written again if it is not.
template <class Source>
PP_DEVICE void find_buckets(const Batch &batch, Source numbers, const BucketCache &cache)
{
    using Rank = typename Source::Rank;
    uint16_t *const row_buckets = cache.column.dictionary.row_buckets;
    for (int64_t first = batch.first_row(); first < batch.n; first += batch.stride()) {
        if (threadIdx.x == 0)
            batch.prefetch_tile(cache.column, first + batch.stride());
        const int64_t row = first + opaque(threadIdx.x);
        const int left = row_buckets ? min(batch.n - row, int64_t(range_tile_rows)) : 0;
        const auto note = [&](int i, int bucket) {
            if (i * range_threads < left)
                row_buckets[row + i * range_threads] = bucket;
        };
        Rank ranks[row_batch];
        const bool has_rows = load_ranks(ranks, cache.column, numbers, first, batch.n);
        int homes[row_batch];
        unsigned unknown = 0;
#pragma unroll
        for (int i = 0; i < row_batch; i++) {
            homes[i] = cache.home_of(ranks[i]);
            unknown |= (Rank(cache[homes[i]]) != ranks[i]) << i;
        }
#pragma unroll
        for (int i = 0; i < row_batch; i++)
            note(i, homes[i]);
        if (!search(cache, ranks, has_rows ? unknown : 0, note))
            break;
    }
}

// For one thread of each block, after the block's insertions. The counts only grow.
PP_DEVICE void report_exceptions(const pp_dictionary_header &header, unsigned long long *counters)
{
    const unsigned long long count =
        PP_LOAD_RELAXED(unsigned, &header.count) |
        (header.fences.low == header.fences.high ? dictionary_flag : 0) |
        (PP_LOAD_RELAXED(unsigned, &header.overflows) ? overflow_flag : 0);
    const unsigned long long below = PP_LOAD_RELAXED(unsigned, &header.below);
    if (count)
        atomicMax(counters + EXCEPTIONS, count), atomicMax(counters + EXCEPTIONS_BELOW, below);
}

PP_DEVICE void range_of_numbers(const Batch &batch, const pp_column &column,
                                unsigned long long *counters)
{
    extern __shared__ uint64_t slots[];
    __shared__ unsigned claims[BucketCache::claim_words];
    const bool has_fences = batch.source != PP_NO_FENCES;
    const pp_fences fences =
        has_fences ? column.dictionary.header->fences : pp_fences{0, pp_greatest_rank(column.type)};
    const BucketCache cache = {column, slots, claims, (1 << batch.cached_bits) - 1, fences.low};
    if (has_fences)
        cache.start();
    Range<uint64_t> range = {fences.low, fences.high};
    with_numbers(column, [&](auto numbers) {
        if (fences.low == fences.high)
            find_buckets(batch, numbers, cache);
        else
            range = find_range(batch, numbers, fences, cache);
    });
    __syncthreads();
    Block::join_ranges(range.low, range.high);
    if (threadIdx.x != 0)
        return;
    atomicMax(counters + INVERTED_LOW, ~range.low), atomicMax(counters + HIGH, range.high);
    if (has_fences)
        report_exceptions(*column.dictionary.header, counters);
}

PP_DEVICE void range_of_strings(const Batch &batch, const pp_column &column,
                                unsigned long long *counters)
{
    uint64_t first_bad = UINT64_MAX, unused = 0;
    for (int64_t first = batch.first_row(); first <= batch.n; first += batch.stride()) {
#pragma unroll
        for (int i = 0; i < row_batch; i++) {
            const int64_t row = min(first + i * range_threads + threadIdx.x, batch.n);
            const int64_t before = string_offset(column, row - (row > 0));
            if (string_offset(column, row) < max(before, int64_t(0)))
                first_bad = min(first_bad, uint64_t(row));
        }
    }
    Block::join_ranges(first_bad, unused);
    if (threadIdx.x == 0)
        atomicMax(counters + INVERTED_FIRST_BAD, ~first_bad);
    if (batch.first_row() == 0 && threadIdx.x == 0) {
        counters[INVERTED_LOW] = ~string_offset(column, 0);
        counters[HIGH] = string_offset(column, batch.n);
    }
}

__global__ void __launch_bounds__(range_threads, range_blocks_for_each_multiprocessor)
    range_kernel(const __grid_constant__ Batch batch, const HostCounters counters)
{
    const int c = blockIdx.x / batch.blocks_for_each;
    const pp_column &column = batch.columns[c];
    if (threadIdx.x == 0 && !pp_is_string(column.type))
        batch.prefetch_tile(column, batch.first_row());
    await_previous_kernel();
    if (pp_is_string(column.type))
        range_of_strings(batch, column, counters.on_device + c * COLUMN_COUNTERS);
    else
        range_of_numbers(batch, column, counters.on_device + c * COLUMN_COUNTERS);
    counters.publish();
}

// ---- Positions ----

struct EntryCounts {
    int of_column[PP_COLUMN_BATCH];
};

// A warp takes one entry, and compares it with all the others.
__global__ void __launch_bounds__(column_threads)
    position_kernel(const __grid_constant__ Batch batch, const __grid_constant__ EntryCounts counts)
{
    const int c = blockIdx.x / batch.blocks_for_each, count = counts.of_column[c];
    const int entry = blockIdx.x % batch.blocks_for_each * column_warps + warp_id();
    if (entry >= count)
        return;
    const pp_dictionary &dictionary = batch.columns[c].dictionary;
    const size_t size = pp_type_size(batch.columns[c].type);
    const int bucket = dictionary.entries[entry];
    const uint64_t own = dictionary.ranks[bucket];
    int lesser = 0;
    bool has_collided = false;
#pragma unroll 4
    for (int i = lane_id(); i < count; i += warp_size) {
        const uint64_t rank = dictionary.ranks[dictionary.entries[i]];
        lesser += rank < own;
        has_collided |= rank != own && pp_home_bucket(rank, size, dictionary.bits) == bucket;
    }
    lesser = inclusive_sum_in_lanes<warp_size>(lesser);
    has_collided = __any_sync(all_lanes, has_collided);
    if (lane_id() == warp_size - 1)
        dictionary.positions[bucket] = lesser | (has_collided ? PP_COLLIDED : 0);
}

pp_column_range read_range(const pp_column &column, const unsigned long long *counters)
{
    pp_column_range range = {~counters[INVERTED_LOW], counters[HIGH]};
    if (pp_is_string(column.type))
        range.first_bad = ~counters[INVERTED_FIRST_BAD];
    else if (counters[EXCEPTIONS] & overflow_flag)
        range.overflowed = true;
    else
        range.exceptions = uint32_t(counters[EXCEPTIONS]),
        range.exceptions_below = counters[EXCEPTIONS_BELOW],
        range.is_dictionary = counters[EXCEPTIONS] & dictionary_flag;
    return range;
}

} // namespace

parprim_status find_ranges(pp_call *call, const pp_column *columns, int count, int64_t n,
                           pp_fence_source source, pp_column_range *ranges)
{
    Session &session = Session::enqueuing(call);
    const int most_blocks = range_blocks_for_each_multiprocessor * session.gpu->multiprocessors;
    Batch batch = {
        {{}, n, source},
        int(std::min<int64_t>(ceil_div(n, range_tile_rows), std::max(most_blocks / count, 1)))};
    std::copy_n(columns, count, batch.columns);
    const bool has_fences = source != PP_NO_FENCES &&
                            std::any_of(columns, columns + count, [](const pp_column &column) {
                                return !pp_is_string(column.type);
                            });
    Grid grid = {batch.blocks_for_each * count, range_threads};
    if (has_fences) {
        batch.cached_bits = columns[0].dictionary.bits;
        while (sizeof(uint64_t) << batch.cached_bits >
               size_t(session.gpu->max_dynamic_shared_bytes))
            batch.cached_bits--;
        grid.start = Start::early;
        grid.shared_bytes = sizeof(uint64_t) << batch.cached_bits;
        PP_TRY(allow_shared_bytes(session, range_kernel, grid.shared_bytes));
        PP_TRY(set_fences(session, batch, count));
    }
    const unsigned long long *results;
    PP_TRY(launch_and_read(session, results, range_kernel, grid, batch));

    EntryCounts counts = {};
    for (int c = 0; c < count; c++) {
        ranges[c] = read_range(columns[c], results + c * COLUMN_COUNTERS);
        counts.of_column[c] = ranges[c].exceptions ? 1 + ranges[c].exceptions : 0;
    }
    batch.blocks_for_each =
        ceil_div(*std::max_element(counts.of_column, counts.of_column + count), column_warps);
    if (!batch.blocks_for_each)
        return PARPRIM_OK;
    return launch(Session::enqueuing(call), position_kernel,
                  {batch.blocks_for_each * count, column_threads}, batch, counts);
}

} // namespace pp
