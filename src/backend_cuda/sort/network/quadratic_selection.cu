// Finds the first few keys of each segment in list 0, with eight lanes, or in list 1, with a warp.
#include "backend_cuda/sort/network/quadratic_selection.cuh"

namespace pp
{
namespace
{

constexpr int block_threads = 128, column_length = network_items_per_thread;
static_assert(longest_in_list(0) == subwarp_lanes * column_length &&
              longest_in_list(1) == warp_size * column_length);

// What shared memory leaves room for, which sets the registers' limit.
template <class Rank>
constexpr int resident_blocks = sizeof(Rank) == 8 ? 5 : 8;

template <class Rank, int Lanes>
__global__ void __launch_bounds__(block_threads, resident_blocks<Rank>)
    selection_kernel(const __grid_constant__ Arrays arrays, const OnChipSegment *segments,
                     const unsigned long long *segment_count)
{
    __shared__ Column<Rank, column_length> columns[block_threads];
    await_previous_kernel();
    const int64_t count = *segment_count, step = gridDim.x * (block_threads / Lanes);
    const auto listed = [&](int64_t at) { return at < count ? segments[at] : OnChipSegment{}; };

    // An entry leads to an offset, and that to the keys, so each is loaded a turn before the next.
    int64_t own = (blockIdx.x * block_threads + threadIdx.x) / Lanes;
    OnChipSegment segment = listed(own), next = listed(own + step);
    int64_t start = segment.start(arrays);
    for (; __any_sync(all_lanes, segment.length()); own += step) {
        const int64_t next_start = next.start(arrays);
        const OnChipSegment following = listed(own + 2 * step);
        QuadraticSelection<Rank, Lanes, column_length>(arrays, segment, start, columns[threadIdx.x])
            .write_first();
        segment = next, next = following, start = next_start;
    }
}

template <class Rank, int Lanes>
parprim_status run(const Sort &sort, int list)
{
    const auto kernel = selection_kernel<Rank, Lanes>;
    Grid grid = {ceil_div(sort.most_segments[list], block_threads / Lanes), block_threads,
                 list ? Start::early : sort.start_of_list_0()};
    PP_TRY(fit_to_gpu(sort.session, kernel, grid));
    return launch(sort.session, kernel, grid, sort.arrays, sort.lists.segments[list],
                  &sort.lists.counters->segments[list]);
}

} // namespace

// Each limit is where the shortest segments of a class take as long as they would to sort. Words
// have the quickest sort, and 64-bit keys the slowest selection.
bool suits_quadratic_selection(const Arrays &arrays, int longest)
{
    const auto most_k = [&](int words, int wide, int others) {
        return arrays.keys_are_words() ? words : arrays.key_size == 8 ? wide : others;
    };
    return arrays.offsets.data && arrays.k &&
           arrays.k <= (longest <= longest_short_segment ? most_k(0, 4, 8)
                        : longest <= longest_in_list(0)  ? most_k(8, 8, 16)
                                                         : most_k(24, 32, 64));
}

parprim_status select_from_segments(const Sort &sort, int list)
{
    pp_note_method(sort.session.call, "quadratic selection");
    return with_held_key(sort.arrays, [&](auto rank) {
        using Rank = decltype(rank);
        return list ? run<Rank, warp_size>(sort, list) : run<Rank, subwarp_lanes>(sort, list);
    });
}

} // namespace pp
