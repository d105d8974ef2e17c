// Rows of list 0: eight lanes each, so that most of the network runs inside threads.
#include "backend_cuda/sort/row.cuh"

namespace pp
{
namespace
{

constexpr int block_warps = 2, block_threads = block_warps * warp_size;
constexpr int warp_rows = warp_size / medium_row_lanes, block_rows = block_warps * warp_rows;

template <class Items>
__host__ __device__ int words_per_warp(const Arrays &arrays)
{
    return warp_words<Items, medium_row_lanes, most_row_items_per_thread>(arrays.value_size);
}

template <class Items>
__global__ void __launch_bounds__(block_threads, Items::resident_threads / block_threads)
    medium_rows_kernel(const Arrays arrays, const Row *rows, const unsigned long long *row_count)
{
    extern __shared__ uint4 shared[];
    uint32_t *const slots =
        reinterpret_cast<uint32_t *>(shared) + warp_id() * words_per_warp<Items>(arrays);
    release_next_kernel();

    const int64_t count = *row_count, step = int64_t(gridDim.x) * block_rows;
    int64_t own = blockIdx.x * block_rows + threadIdx.x / medium_row_lanes;
    Row next = own < count ? rows[own] : Row{};
    int room = 0;
    while (__any_sync(all_lanes, own < count)) {
        const Row row = next;
        own += step;
        next = own < count ? rows[own] : Row{};
        room = room_for(row, room);
        sort_row_in_least<Items, Team<medium_row_lanes>, 12, 16, 24, 32, most_row_items_per_thread>(
            arrays, row, room, slots);
    }
    outlast_previous_kernel();
}

} // namespace

parprim_status sort_medium_rows(const Sort &sort, Start start)
{
    return with_items(sort.arrays, [&](auto items) {
        const auto kernel = medium_rows_kernel<decltype(items)>;
        Grid grid = {ceil_div(sort.most_rows[0], block_rows), block_threads, start,
                     block_warps * words_per_warp<decltype(items)>(sort.arrays) * sizeof(uint32_t)};
        PP_TRY(fit_to_gpu(sort.session, kernel, grid));
        return launch(sort.session, kernel, grid, sort.arrays, sort.lists.rows[0],
                      &sort.lists.counters->rows[0]);
    });
}

} // namespace pp
