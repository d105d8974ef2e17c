// Validates the offsets of a segmented call: each must lie in the array, and none may be below the
// one before. One pass reads them, in a time that does not depend on their values.
//
// The same pass builds the index of tiles, which gives the cuts of device/merge_path.cuh. Merge
// path finds each cut by a binary search. Here the thread that sees two neighbouring offsets in
// different tiles writes the cuts between them.
#include "backend_cuda/common/validate_offsets.cuh"

namespace pp
{
namespace
{

constexpr int block_threads = 512;
static_assert(block_threads >= ValidatedOffsets::most_ranges);
// Prefetching this far ahead keeps memory busy while a block waits at its barrier.
constexpr int prefetched_batches = 2;

// For whole warps: each thread writes a segment's number to the index of tiles, for the tiles from
// `first` to `last`. Its warp helps if they are many.
PP_DEVICE void index_tiles(const ValidatedOffsets &job, int64_t segment, int64_t first,
                           int64_t last)
{
    constexpr int most_own_tiles = 16;
    const bool is_long = last - first >= most_own_tiles;
#pragma unroll 1
    for (int64_t t = first; t <= last && !is_long; t++)
        job.first_segment[t] = segment;
    for (unsigned lanes = __ballot_sync(all_lanes, is_long); lanes; lanes &= lanes - 1) {
        const int owner = __ffs(lanes) - 1;
        const int64_t owners_segment = __shfl_sync(all_lanes, segment, owner);
        const int64_t owners_last = __shfl_sync(all_lanes, last, owner);
#pragma unroll 1
        for (int64_t t = __shfl_sync(all_lanes, first, owner) + lane_id(); t <= owners_last;
             t += warp_size)
            job.first_segment[t] = owners_segment;
    }
}

// For whole warps: indexes the tiles between the begins and ends of segments, which are a block's
// width apart from `first_segment` on.
template <class Word, int Batch>
PP_DEVICE void index_batch(const ValidatedOffsets &job, int64_t first_segment,
                           const Word (&begins)[Batch], const Word (&ends)[Batch])
{
    // Where there are many segments, few cross a tile, and this test spares the rest.
    Word changed_bits = 0;
#pragma unroll
    for (int i = 0; i < Batch; i++)
        changed_bits |= (begins[i] - 1) ^ (ends[i] - 1);
    if (!__any_sync(all_lanes, changed_bits >> job.tile_bits != 0))
        return;
#pragma unroll
    for (int i = 0; i < Batch; i++) {
        const Word before = job.tile_of_end(begins[i]), last = job.tile_of_end(ends[i]);
        if (__any_sync(all_lanes, before != last))
            index_tiles(job, first_segment + i * block_threads, before + int64_t(1), last);
    }
}

// For all threads of the block: has its range a bad offset? It stops at the first bad batch, so
// that offsets which swing back and forth index no tile twice. Word is unsigned, so a negative
// position compares as above the limit.
template <class Word>
PP_DEVICE bool range_is_bad(const ValidatedOffsets &job)
{
    constexpr int batch = 32 / sizeof(Word); // loads in flight
    constexpr int batch_offsets = batch * block_threads;
    __shared__ unsigned first_bad;
    const Word *const offsets = static_cast<const Word *>(job.offsets.data);
    const Word base = job.offsets.base;
    const int64_t end = min((blockIdx.x + 1) * job.range_size, job.offsets.count + 1);
    if (threadIdx.x == 0)
        first_bad = batch_offsets;

    for (int64_t start = blockIdx.x * job.range_size; start < end; start += batch_offsets) {
        const int64_t own = start + threadIdx.x;
        const int left = min(end - own, int64_t(batch_offsets));
        if (const int64_t later = start + prefetched_batches * batch_offsets;
            threadIdx.x == 0 && later < end)
            prefetch_to_l2(offsets + later,
                           min(end - later, int64_t(batch_offsets)) * sizeof(Word));
        Word previous[batch], position[batch];
#pragma unroll
        for (int i = 0; i < batch; i++) {
            const int at = i * block_threads;
            position[i] = at < left ? __ldg(offsets + own + at) : base;
            previous[i] = at < left ? __ldg(offsets + own + at - (at || own)) : base;
        }
        unsigned bad_at = batch_offsets;
#pragma unroll
        for (int i = batch - 1; i >= 0; i--) {
            position[i] -= base, previous[i] -= base;
            if (position[i] > Word(job.limit) || position[i] < previous[i])
                bad_at = i * block_threads + threadIdx.x;
        }
        if (__syncthreads_or(bad_at < batch_offsets)) {
            atomicMin(&first_bad, bad_at);
            __syncthreads();
            if (threadIdx.x == 0)
                job.first_bad[blockIdx.x] = start + first_bad;
            return true;
        }
        if (job.tiles)
            index_batch(job, own - 1, previous, position);
    }
    return false;
}

// For one thread of each block. Together they ask for about a microsecond of reading.
PP_DEVICE void prefetch_first_items(PrefetchedItems items, int64_t first, int64_t last)
{
    constexpr int64_t block_bytes = 16 << 10;
    const int64_t own = first * items.size + blockIdx.x * block_bytes;
    if (own < last * items.size)
        prefetch_to_l2(items.data + own, min(last * items.size - own, block_bytes));
}

// Indexes the tiles up to the first offset's, and those after the last offset's.
PP_DEVICE void index_outer_tiles(const ValidatedOffsets &job, uint64_t first, uint64_t last)
{
    const int64_t own = blockIdx.x * block_threads + threadIdx.x, step = gridDim.x * block_threads;
    for (int64_t t = own; t <= job.tile_of_end(first); t += step)
        job.first_segment[t] = 0;
    for (int64_t t = own + job.tile_of_end(last) + 1; t <= job.tiles; t += step)
        job.first_segment[t] = job.offsets.count;
}

template <class Word>
__global__ void __launch_bounds__(block_threads, 2)
    validate_kernel(const ValidatedOffsets job, const PrefetchedItems prefetched, uint4 *cleared,
                    int64_t cleared_count)
{
    release_next_kernel();
    for (int64_t i = blockIdx.x * block_threads + threadIdx.x; i < cleared_count;
         i += gridDim.x * block_threads)
        cleared[i] = {};

    // These are used last, so that the wait for them overlaps that for the range.
    const uint64_t first = job.offsets[0], last = job.offsets[job.offsets.count];
    const bool is_bad = range_is_bad<Word>(job);
    if (job.tiles && first <= last && last <= uint64_t(job.n)) {
        index_outer_tiles(job, first, last);
        if (threadIdx.x == block_threads - 1)
            prefetch_first_items(prefetched, first, last);
    }
    if (threadIdx.x == 0)
        job.is_bad[blockIdx.x] = is_bad;
    if (blockIdx.x == 0 && threadIdx.x >= gridDim.x && threadIdx.x < job.most_ranges)
        job.is_bad[threadIdx.x] = false;
}

} // namespace

OffsetValidation::OffsetValidation(const pp_segments &segments, int64_t n)
    : ValidatedOffsets{{segments.offsets, segments.count, segments.type, segments.base}, n}
{
    const int64_t offset_count = segments.count + 1;
    // Few segments are spread over all blocks too, since each may have many tiles to index.
    range_size = ceil_div(offset_count, most_ranges);
    if (range_size > block_threads)
        range_size = ceil_div(range_size, block_threads) * block_threads;
}

void OffsetValidation::index_tiles(int tile_items)
{
    tile_bits = __builtin_ctz(tile_items);
    // An empty array has a tile too, in which its empty segments end.
    tiles = std::max<int64_t>(1, ceil_div(n, tile_items));
}

void OffsetValidation::arrange(Layout &layout)
{
    is_bad = layout.add<bool>(most_ranges);
    first_bad = layout.add<int64_t>(most_ranges);
    if (tiles)
        first_segment = layout.add<int64_t>(tiles + 1);
}

parprim_status OffsetValidation::run(Session &session, void *clear, size_t bytes)
{
    PP_TRY(session.fault_sink(sink));
    limit = std::min<uint64_t>(n, pp_integer_max(offsets.type) - offsets.base);
    // Blocks past the last range only clear, and index the outer tiles.
    const Grid grid = {
        std::clamp<int64_t>(tiles, ceil_div(offsets.count + 1, range_size), most_ranges),
        block_threads};
    return launch(session,
                  offsets.is_wide() ? validate_kernel<uint64_t> : validate_kernel<uint32_t>, grid,
                  *this, prefetched, static_cast<uint4 *>(clear), bytes / sizeof(uint4));
}

} // namespace pp
