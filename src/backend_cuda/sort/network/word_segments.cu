// Sorts segments of 32-bit keys without values, each by one block with a bitonic network.
//
// The keys are the network's words, so its time does not depend on them. It is the quickest method
// for list 1, where a block is one warp, and for an array that has the GPU to itself. For the
// caller's segments in the last list it has a better worst case than block/.
#include "backend_cuda/sort/network/on_chip_sort.cuh"

namespace pp
{
namespace
{

constexpr int most_threads = longest_in_list(on_chip_lists - 1) / network_items_per_thread;

// Without a list, block 0 sorts `only`.
template <class Items>
__global__ void __launch_bounds__(most_threads, Items::resident_threads / most_threads)
    word_segments_kernel(const Arrays given, const OnChipSegment *segments,
                         const unsigned long long *segment_count, OnChipSegment only)
{
    const Arrays arrays = Items::specialise(given);
    // The lists need nothing from each other, and the kernel of list 0 has waited for them all.
    release_next_kernel();
    const int64_t count = segments ? *segment_count : 1;
    OnChipSegment next = segments && blockIdx.x < count ? segments[blockIdx.x] : only;
    int room = 0;
    for (int64_t own = blockIdx.x; own < count; own += gridDim.x) {
        const OnChipSegment segment = next;
        if (own + gridDim.x < count)
            next = segments[own + gridDim.x];
        room = room_for(segment, room);
        sort_in_least_room<Items, Block, 12, 16, 20, 24, 32, network_items_per_thread>(
            arrays, segment, room, &shared_as<uint32_t>());
    }
    outlast_previous_kernel();
}

template <class Items>
parprim_status run(const Sort &sort, Grid grid, int list, OnChipSegment only)
{
    pp_note_method(sort.session.call, "block network");
    using Largest = OnChipLayout<Items, Block, network_items_per_thread>;
    grid.shared_bytes = Largest::team_words(grid.threads, 0) * sizeof(uint32_t);
    PP_TRY(fit_to_gpu(sort.session, word_segments_kernel<Items>, grid));
    return launch(sort.session, word_segments_kernel<Items>, grid, sort.arrays,
                  list ? sort.lists.segments[list] : nullptr,
                  list ? &sort.lists.counters->segments[list] : nullptr, only);
}

parprim_status run(const Sort &sort, Grid grid, int list, OnChipSegment only)
{
    const auto run_as = [&](auto items) { return run<decltype(items)>(sort, grid, list, only); };
    return sort.arrays.is_in_place ? with_word_items<true>(sort.arrays, run_as)
                                   : with_word_items<false>(sort.arrays, run_as);
}

} // namespace

parprim_status sort_word_segments(const Sort &sort, int list)
{
    const int threads = longest_in_list(list) / network_items_per_thread;
    return run(sort, {sort.most_segments[list], threads, Start::early}, list, {});
}

parprim_status sort_words_in_one_block(const Sort &sort)
{
    // Alone on the GPU, a segment is done soonest by many threads with few items each.
    constexpr int fewest_items = 12;
    int threads = warp_size;
    while (sort.n > threads * fewest_items && threads < most_threads)
        threads *= 2;
    return run(sort, {1, threads}, 0, OnChipSegment::at(0, sort.n));
}

} // namespace pp
