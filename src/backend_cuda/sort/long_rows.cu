// Rows of the lists from 1 on: a block each. One kernel serves every size of block.
#include "backend_cuda/sort/row.cuh"

namespace pp
{
namespace
{

constexpr int most_block_threads = team_threads(row_lists - 1);

// Without a list, block 0 sorts `only`.
template <class Items>
__global__ void __launch_bounds__(most_block_threads, Items::resident_threads / most_block_threads)
    long_rows_kernel(const Arrays arrays, const Row *rows, const unsigned long long *row_count,
                     Row only)
{
    extern __shared__ uint4 slots[];
    release_next_kernel();

    const int64_t count = rows ? *row_count : 1;
    Row next = rows && blockIdx.x < count ? rows[blockIdx.x] : only;
    int room = 0;
    for (int64_t own = blockIdx.x; own < count; own += gridDim.x) {
        const Row row = next;
        if (own + gridDim.x < count)
            next = rows[own + gridDim.x];
        room = room_for(row, room);
        sort_row_in_least<Items, Block, 12, 16, 20, 24, 32, most_row_items_per_thread>(
            arrays, row, room, reinterpret_cast<uint32_t *>(slots));
    }
    outlast_previous_kernel();
}

size_t shared_bytes(const Sort &sort, int list)
{
    return with_items(sort.arrays, [&](auto items) {
        using Largest = Slots<decltype(items), Block, most_row_items_per_thread>;
        return Largest::team_words(team_threads(list), sort.arrays.value_size) * sizeof(uint32_t);
    });
}

parprim_status run(const Sort &sort, int list, Grid grid, const Row *rows, Row only)
{
    grid.threads = team_threads(list);
    grid.shared_bytes = shared_bytes(sort, list);
    return with_items(sort.arrays, [&](auto items) {
        const auto kernel = long_rows_kernel<decltype(items)>;
        PP_TRY(fit_to_gpu(sort.session, kernel, grid));
        return launch(sort.session, kernel, grid, sort.arrays, rows,
                      rows ? &sort.lists.counters->rows[list] : nullptr, only);
    });
}

} // namespace

int longest_row(const Sort &sort)
{
    int list = row_lists - 1;
    while (shared_bytes(sort, list) > size_t(sort.session.gpu->max_dynamic_shared_bytes))
        list--;
    return longest_row_in(list);
}

parprim_status sort_long_rows(const Sort &sort, int list, Start start)
{
    return run(sort, list, {sort.most_rows[list], 0, start}, sort.lists.rows[list], {});
}

parprim_status sort_as_one_row(const Sort &sort)
{
    // Alone on the GPU, a row is done soonest by many threads with few items each.
    constexpr int fewest_items = 12;
    int list = 1;
    while (sort.n > team_threads(list) * fewest_items &&
           longest_row_in(list) < sort.lists.longest_row)
        list++;
    return run(sort, list, {1}, nullptr, Row::at(0, sort.n, false));
}

} // namespace pp
