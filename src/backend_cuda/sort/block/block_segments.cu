// Sorts each segment of a list with one block, into the output.
//
// A block gathers a segment or a bucket into shared memory, sorts it there (block_sort.cuh) and
// writes it. A piece of a bucket that is too long, or whose keys are equal, is only moved. One
// kernel serves every size of block.
#include "backend_cuda/sort/block/block_segments.cuh"

#include "backend_cuda/sort/block/block_sort.cuh"

namespace pp
{
namespace
{

struct BlockSort {
    Arrays arrays;
    ListedBuckets listed;
    const OnChipSegment *segments; // null for `only`
    const unsigned long long *count;
    OnChipSegment only;
    int longest_on_chip;
    bool is_first;
    unsigned *log;
};

template <class Rank>
struct Task {
    enum Kind { sort, copy, fill } kind;
    Move move;
    int length;
    Rank key; // to fill with
};

template <class Rank>
PP_DEVICE void describe(const BlockSort &job, OnChipSegment segment, Task<Rank> &task)
{
    task.kind = task.sort;
    task.length = segment.length();
    const auto to_output = [&](const TileSource &source, Move::Array from, Destination to) {
        task.move = {source, to.start, to.wanted_of(task.length), from, Move::output};
    };
    if (!segment.is_bucket())
        return to_output({{job.arrays.start_of(segment.id())}}, Move::input,
                         job.arrays.destination_of(segment.id()));

    const Bucket bucket = job.listed.buckets[segment.bucket()];
    const int64_t skipped = int64_t(segment.piece()) * job.longest_on_chip;
    const TileSource source = {bucket.runs, skipped, job.listed.tile_length};
    to_output(source, Move::spare, bucket.destination.after(skipped));
    if (bucket.is_equal) {
        task.kind = bucket.is_one_key(job.arrays, task.key) ? task.fill : task.copy;
    } else if (bucket.length > job.longest_on_chip) {
        task.kind = task.copy;
        task.move = {source, bucket.start + skipped, task.length, Move::spare, Move::work};
    }
}

// For all threads.
template <class Rank>
PP_DEVICE void write_sorted_keys(const Arrays &arrays, const Move &move, const Tile &tile,
                                 SortedTile<Rank> sorted)
{
    const bool has_keys = sorted.has == sorted.tying_ranks;
    (has_keys ? KeyOrder<Rank>{} : arrays.order<Rank>()).with_rank([&](auto order) {
        if (sizeof(Rank) == 4 && sorted.has == sorted.distances)
            write_items(
                move.written, static_cast<Rank *>(arrays.out_keys) + move.start,
                [&](int at) { return key_of(order, Rank(tile.words()[at] + sorted.least)); });
        else
            move.write_held_keys<Rank>(arrays, tile,
                                       [&](Rank held) { return key_of(order, held); });
    });
}

template <class Rank, class DescribeNext>
PP_DEVICE void sort_segment(const BlockSort &job, const Task<Rank> &task,
                            DescribeNext describe_next)
{
    const Arrays &arrays = job.arrays;
    const Tile tile = {Tile::item_size_of(arrays), task.length};
    const Move &move = task.move;
    if (task.kind != task.fill)
        move.start_keys<Rank>(arrays, tile);
    describe_next();
    if (task.kind == task.fill)
        return move.write_keys<Rank>(arrays, [key = task.key](int) { return key; });
    finish_gather();

    SortedTile<Rank> sorted = {SortedTile<Rank>::tying_ranks};
    if (task.kind == task.copy)
        tile.reset_order();
    else
        sorted = sort_tile(tile, arrays.order<Rank>(), arrays.keys_are_words(), job.log);

    if (move.target_keys(arrays)) {
        if (task.kind == task.sort && sorted.has == sorted.tying_ranks) {
            move.start_keys<Rank>(arrays, tile);
            finish_gather();
        }
        write_sorted_keys(arrays, move, tile, sorted);
    }
    move.move_values(arrays, tile);
}

template <class Rank>
__global__ void __launch_bounds__(most_block_threads, 2)
    block_segments_kernel(const __grid_constant__ BlockSort job)
{
    // The lists need nothing from each other, so only the first kernel waits before it starts.
    if (job.is_first)
        await_previous_kernel();
    else
        release_next_kernel();

    for_each_task<Task<Rank>>(
        job.segments ? *job.count : 1,
        [&](uint32_t i) { return job.segments ? job.segments[i] : job.only; },
        [&](OnChipSegment segment, Task<Rank> &task) { describe(job, segment, task); },
        [&](const Task<Rank> &task, auto describe_next) {
            sort_segment(job, task, describe_next);
        });
    outlast_previous_kernel();
}

parprim_status run(const Sort &sort, int list, Grid grid, BlockSort job)
{
    job.arrays = sort.arrays;
    job.longest_on_chip = sort.lists.longest_on_chip;
    job.log = sort.log;
    grid.threads = threads_for_list(list);
    grid.shared_bytes = Tile::shared_bytes(sort.arrays, grid.threads);
    return with_held_key(sort.arrays, [&](auto rank) {
        const auto kernel = block_segments_kernel<decltype(rank)>;
        PP_TRY(fit_to_gpu(sort.session, kernel, grid));
        return launch(sort.session, kernel, grid, job);
    });
}

} // namespace

int last_list(const Session &session, const Arrays &arrays)
{
    int list = on_chip_lists - 1;
    while (Tile::shared_bytes(arrays, threads_for_list(list)) >
           size_t(session.gpu->max_dynamic_shared_bytes))
        list--;
    return list;
}

parprim_status sort_block_segments(const Sort &sort, ListedBuckets buckets)
{
    BlockSort job = {{}, buckets};
    job.is_first = true;
    for (int list = sort.last_list; list >= sort.first_list; list--) {
        if (!sort.most_segments[list])
            continue;
        job.segments = sort.lists.segments[list];
        job.count = &sort.lists.counters->segments[list];
        PP_TRY(run(sort, list, {sort.most_segments[list], 0, Start::early}, job));
        job.is_first = false;
    }
    return PARPRIM_OK;
}

parprim_status sort_in_one_block(const Sort &sort)
{
    BlockSort job = {};
    job.only = OnChipSegment::at(0, sort.n);
    return run(sort, sort.last_list, {1}, job);
}

} // namespace pp
