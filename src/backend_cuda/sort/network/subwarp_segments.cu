// Sorts the segments of list 0 into the output, with a bitonic network in registers. Each
// has only eight lanes, so that most of the network runs inside threads.
#include "backend_cuda/sort/network/on_chip_sort.cuh"

namespace pp
{
namespace
{

constexpr int block_warps = 2, block_threads = block_warps * warp_size;
constexpr int warp_segments = warp_size / subwarp_lanes,
              block_segments = block_warps * warp_segments;

template <class Items>
__host__ __device__ int words_per_warp(const Arrays &arrays)
{
    return warp_words<Items, subwarp_lanes, network_items_per_thread>(arrays.value_size);
}

template <class Items>
__global__ void __launch_bounds__(block_threads, Items::resident_threads / block_threads)
    subwarp_segments_kernel(const Arrays given, const OnChipSegment *segments,
                            const unsigned long long *segment_count)
{
    const Arrays arrays = Items::specialise(given);
    extern __shared__ uint4 shared[];
    uint32_t *const cells =
        reinterpret_cast<uint32_t *>(shared) + warp_id() * words_per_warp<Items>(arrays);
    await_previous_kernel();

    const int64_t count = *segment_count, step = int64_t(gridDim.x) * block_segments;
    int64_t own = blockIdx.x * block_segments + threadIdx.x / subwarp_lanes;
    OnChipSegment next = own < count ? segments[own] : OnChipSegment{};
    int room = 0;
    while (__any_sync(all_lanes, own < count)) {
        const OnChipSegment segment = next;
        own += step;
        next = own < count ? segments[own] : OnChipSegment{};
        room = room_for(segment, room);
        sort_in_least_room<Items, Team<subwarp_lanes>, 12, 16, 24, 32, network_items_per_thread>(
            arrays, segment, room, cells);
    }
}

} // namespace

parprim_status sort_subwarp_segments(const Sort &sort)
{
    return with_items(sort.arrays, [&](auto items) {
        const auto kernel = subwarp_segments_kernel<decltype(items)>;
        Grid grid = {ceil_div(sort.most_segments[0], block_segments), block_threads,
                     sort.start_of_list_0(),
                     block_warps * words_per_warp<decltype(items)>(sort.arrays) * sizeof(uint32_t)};
        PP_TRY(fit_to_gpu(sort.session, kernel, grid));
        return launch(sort.session, kernel, grid, sort.arrays, sort.lists.segments[0],
                      &sort.lists.counters->segments[0]);
    });
}

} // namespace pp
