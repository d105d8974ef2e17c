#include "backend_cuda/segments.cuh"

namespace pp {
namespace {

constexpr int block_threads = 512;
constexpr int batch = 4, batch_offsets = block_threads * batch; // loads in flight

// Points the tiles that start after `previous`, and no later than `position`, to offset s. For
// whole warps, which share the work of a segment that covers many tiles.
PP_DEVICE void index_segment(const Survey &survey, int64_t s, int64_t previous, int64_t position)
{
    const int64_t first = (previous >> survey.tile_bits) + 1, last = position >> survey.tile_bits;
    if (first == last)
        survey.first_in_tile[first] = s;
    for (unsigned wide = __ballot_sync(all_lanes, first < last); wide; wide &= wide - 1) {
        const int owner = __ffs(wide) - 1;
        const int64_t owners_s = __shfl_sync(all_lanes, s, owner);
        const int64_t owners_last = __shfl_sync(all_lanes, last, owner);
        for (int64_t t = __shfl_sync(all_lanes, first, owner) + lane_id(); t <= owners_last;
             t += warp_size)
            survey.first_in_tile[t] = owners_s;
    }
}

// Offsets count + 1 and -1 are imagined, past the last tile and before the first. A share stops at
// its first bad batch, so that offsets which swing back and forth index no tile twice.
PP_DEVICE uint8_t survey_share(const Survey &survey)
{
    __shared__ unsigned first_bad;
    const Offsets &offsets = survey.offsets;
    const int64_t begin = blockIdx.x * survey.share;
    const int64_t end = min(begin + survey.share, offsets.count + 2);
    if (threadIdx.x == 0)
        first_bad = batch_offsets;

    bool has_empty = false;
    for (int64_t start = begin; start < end; start += batch_offsets) {
        int64_t previous[batch], position[batch];
        unsigned bad_at = batch_offsets;
#pragma unroll
        for (int i = 0; i < batch; i++) {
            const int64_t s = start + i * block_threads + threadIdx.x;
            previous[i] = s > 0 && s < end ? offsets[s - 1] : -1;
            position[i] = s >= end ? -1 : s <= offsets.count ? offsets[s] : 0;
        }
#pragma unroll
        for (int i = batch - 1; i >= 0; i--) {
            const int64_t s = start + i * block_threads + threadIdx.x;
            if (s < end && s <= offsets.count) {
                if (uint64_t(position[i]) > uint64_t(survey.n) || position[i] < previous[i])
                    bad_at = s - start;
                has_empty |= position[i] == previous[i];
            } else if (s < end) {
                position[i] = survey.tiles << survey.tile_bits;
            }
            // The share before this one reports a negative offset.
            previous[i] = max(previous[i], int64_t(-1));
            previous[i] = min(previous[i], position[i]);
        }
        if (__syncthreads_or(bad_at < batch_offsets)) {
            atomicMin(&first_bad, bad_at);
            __syncthreads();
            if (threadIdx.x == 0)
                survey.first_bad[blockIdx.x] = start + first_bad;
            return Survey::bad;
        }
#pragma unroll
        for (int i = 0; i < batch; i++)
            if (survey.first_in_tile)
                index_segment(survey, start + i * block_threads + threadIdx.x, previous[i],
                              position[i]);
    }
    return __syncthreads_or(has_empty) ? Survey::has_empty_segment : 0;
}

__global__ void __launch_bounds__(block_threads, 2)
    survey_kernel(const Survey survey, uint4 *clear, int64_t clear_count)
{
    release_next_kernel();
    for (int64_t i = blockIdx.x * block_threads + threadIdx.x; i < clear_count;
         i += gridDim.x * block_threads)
        clear[i] = {};

    const uint8_t verdict = survey_share(survey);
    if (threadIdx.x == 0)
        survey.verdicts[blockIdx.x] = verdict;
    if (blockIdx.x == 0 && threadIdx.x >= gridDim.x && threadIdx.x < Survey::max_shares)
        survey.verdicts[threadIdx.x] = 0;
}

} // namespace

Survey::Survey(const pp_segments &segments, int64_t n) : offsets(segments), n(n)
{
    const int64_t surveyed = segments.count + 2;
    share = ceil_div(ceil_div(surveyed, max_shares), block_threads) * block_threads;
    shares = ceil_div(surveyed, share);
}

void Survey::index_tiles(int tile_items)
{
    tile_bits = __builtin_ctz(tile_items);
    // An empty array has a tile too, so that some block reports bad offsets.
    tiles = std::max<int64_t>(1, ceil_div(n, tile_items));
}

void Survey::arrange(Layout &layout)
{
    verdicts = layout.add<uint8_t>(max_shares);
    first_bad = layout.add<int64_t>(max_shares);
    if (tiles)
        first_in_tile = layout.add<int64_t>(tiles + 1);
}

parprim_status Survey::run(Session &session, void *clear, size_t bytes)
{
    PP_TRY(session.fault_sink(sink));
    const int64_t clear_count = bytes / sizeof(uint4);
    const int64_t clearers = std::min<int64_t>(clear_count / batch_offsets, max_shares);
    return launch(session, survey_kernel, {std::max<int64_t>(shares, clearers), block_threads}, *this,
                  static_cast<uint4 *>(clear), clear_count);
}

} // namespace pp
