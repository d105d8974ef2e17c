// Sorts segments of any length and keys of any width: stably, and at a speed that hardly depends on
// the keys.
//
// This is a sample sort (Leischner, Osipov and Sanders, "GPU sample sort", 2010). Each level splits
// its segments into up to 256 buckets, until blocks can sort the buckets on chip. Splitters come
// from a random sample, so the buckets' lengths follow one distribution whatever the keys are.
//
// It departs from the paper in having no pass that counts. A level only groups each tile by bucket,
// and whoever reads a bucket next gathers its run from each tile. So a level reads, classifies and
// writes each item once, and no block waits for another. The number of levels follows from a
// segment's length. A bucket that is still too long after the last goes to oversized.cu.
#include "backend_cuda/sort/sample/sample_sort.cuh"

#include "backend_cuda/sort/block/block_segments.cuh"
#include "backend_cuda/sort/sample/sampling.cuh"

namespace pp
{
namespace
{

constexpr int list_threads = 128;

// For whole warps, whose lanes have neighbouring buckets. Joins as many as fit `room` items into
// the first of them, which is possible since their runs are neighbours in every tile. A block's
// time follows its size more than its items, so blocks should be full.
PP_DEVICE void join_neighbours(Bucket &bucket, uint32_t owner, int room)
{
    const bool can_join = bucket.length && bucket.length < room && !bucket.is_equal;
    const int length = can_join ? bucket.length : room + 1;
    const int end = inclusive_sum_in_lanes<warp_size>(length);
#pragma unroll 1
    for (int first = 0; first < warp_size;) {
        const int begin = __shfl_sync(all_lanes, end - length, first);
        const bool has_same_owner = owner == __shfl_sync(all_lanes, owner, first);
        const bool joins = lane_id() > first && has_same_owner && end - begin <= room;
        const int last = first + __popc(__ballot_sync(all_lanes, joins));
        const int joined = __shfl_sync(all_lanes, end, last) - begin;
        if (lane_id() == first && last > first)
            bucket.length = joined, bucket.runs.stride *= last - first + 1;
        if (joins)
            bucket.length = 0;
        first = last + 1;
    }
}

// Lists the last level's buckets by length. One that is too long for a block goes in pieces.
__global__ void list_buckets_kernel(const Level level, const Lists lists, int first_list,
                                    int longest_joined, Bucket *buckets, uint32_t *oversized,
                                    unsigned *log)
{
    await_previous_kernel();
    const uint32_t id = blockIdx.x * list_threads + threadIdx.x;
    const bool exists = id < level.counts->buckets;
    Bucket bucket = exists ? level.bucket(id) : Bucket{};
    if (longest_joined)
        join_neighbours(bucket, exists ? level.owners[id] : 0, longest_joined);
    int64_t length = bucket.length;
    if (length)
        buckets[id] = bucket;
    if (bucket.is_equal && length) {
        record(log, equality_bucket);
    } else if (length > lists.longest_on_chip) {
        record(log, oversized_bucket);
        oversized[atomicAdd(&lists.counters->oversized_buckets, 1)] = id;
    }

    int whole_pieces = 0;
    if (length > lists.longest_on_chip) {
        whole_pieces = length / lists.longest_on_chip;
        length %= lists.longest_on_chip;
#pragma unroll
        for (int list = 1; list < on_chip_lists; list++) {
            if (longest_in_list(list) != lists.longest_on_chip)
                continue;
            OnChipSegment *const entries =
                lists.segments[list] + atomicAdd(&lists.counters->segments[list], whole_pieces);
            for (int piece = 0; piece < whole_pieces; piece++)
                entries[piece] = OnChipSegment::of_bucket(id, piece, lists.longest_on_chip);
        }
    }
    lists.add<1>({OnChipSegment::of_bucket(id, whole_pieces, length)}, first_list);
}

} // namespace

SampleSort::SampleSort(Sort &sort, bool is_flat, int64_t most_large_segments)
    : sort(sort), is_flat(is_flat)
{
    // A block has room for over four average buckets. That leaves a margin for the sample's error
    // even where equal keys, which cannot be parted, double a bucket.
    const int capacity = sort.lists.longest_on_chip;
    fanout = {threads_for_list(sort.last_list) / 2, capacity * 2 / 9, {8, 16}};
    int64_t longest = int64_t(fanout.most_buckets) * capacity;
    level_count = 1;
    for (int level = 0; level < most_levels; level++, longest *= fanout.most_buckets) {
        // The errors of several levels add up, so these get a wider margin.
        sort.lists.longest_for_level[level] = level ? longest * 3 / 16 : longest * 2 / 9;
        level_count += sort.n > sort.lists.longest_for_level[level];
    }
    choose_tiles_and_lists();
    // Shorter buckets fill the blocks better when they are joined.
    if (longest_joined)
        fanout.wanted_length = capacity / 6;
    set_bounds(most_large_segments);
}

// A small array is spread over the GPU in short tiles, and its buckets get more threads than they
// need, which takes fewer launches. They are then not joined.
void SampleSort::choose_tiles_and_lists()
{
    const int capacity = sort.lists.longest_on_chip, threads = threads_for_list(sort.last_list);
    const int64_t blocks = 2 * sort.session.gpu->multiprocessors;
    tile_length = capacity;
    longest_joined = capacity / 2;
    if (!is_flat)
        return;
    // Later levels have a part of a tile more for each segment.
    const int64_t items = level_count > 1 ? sort.n + sort.n / 8 : sort.n;
    const int64_t waves = ceil_div(items, blocks * capacity);
    constexpr int few_waves = 4, fewest_rounds = 4;
    if (waves <= few_waves)
        tile_length =
            std::max<int>(ceil_div(items, waves * blocks * threads), fewest_rounds) * threads;
    const int64_t leaves = ceil_div(sort.n, fanout.wanted_length);
    while (sort.first_list < sort.last_list &&
           leaves <= blocks << (sort.last_list - sort.first_list - 1))
        sort.first_list++, longest_joined = 0;
}

// Each count is a sum of quotients that are rounded up, one for each segment.
void SampleSort::set_bounds(int64_t most_large_segments)
{
    const Lists &lists = sort.lists;
    int64_t inherited = 0;
    for (int level = level_count - 1; level >= 0; level--) {
        Bounds &most = bounds[level];
        const int64_t shorter = level ? lists.longest_for_level[level - 1] : lists.longest_on_chip;
        most.large_segments = is_flat ? 0 : std::min(sort.n / (shorter + 1), most_large_segments);
        most.segments = std::max<int64_t>(inherited + most.large_segments, 1);
        const int wanted = fanout.wanted_length * (level ? Fanout::least_later_fanout : 1);
        most.buckets =
            std::min(sort.n / wanted + most.segments, most.segments * fanout.most_buckets);
        most.tiles = sort.n / tile_length + most.segments;
        most.table_entries =
            (fanout.most_buckets + 1) * (sort.n / tile_length) + most.buckets + most.segments;
        inherited = most.buckets;
    }
    for (int list = sort.first_list; list <= sort.last_list; list++) {
        int64_t &most = sort.most_segments[list];
        if (list == sort.first_list)
            most += inherited + (list == sort.last_list ? sort.n / lists.longest_on_chip : 0);
        else
            most = sort.n / (longest_in_list(list - 1) + 1);
    }
}

void SampleSort::arrange(Layout &layout)
{
    Lists &lists = sort.lists;
    // A level reads only its own table and its parent's, and level 0 has the largest.
    const int64_t entries = bounds[0].table_entries;
    const int64_t list_entries = sort.most_segments[0] * sizeof(OnChipSegment) / sizeof(uint16_t);
    uint16_t *const tables =
        layout.add<uint16_t>(std::max(std::min(level_count, 2) * entries, list_entries));
    lists.segments[0] = reinterpret_cast<OnChipSegment *>(tables);
    ListedTile *const tiles = layout.add<ListedTile>(bounds[0].tiles);
    for (int number = 0; number < level_count; number++) {
        const Bounds &most = bounds[number];
        lists.large_segments[number] = layout.add<LargeSegment>(most.large_segments);
        levels[number] = {number,
                          tile_length,
                          !sort.arrays.k,
                          sort.arrays.read_places,
                          lists.counters->levels + number,
                          lists.large_segments[number],
                          layout.add<SplitSegment>(most.segments),
                          tiles,
                          tables + number % 2 * entries,
                          layout.add<uint32_t>(most.buckets),
                          layout.add<uint64_t>(most.buckets),
                          layout.add<unsigned long long>(most.buckets)};
    }
    buckets = layout.add<Bucket>(bounds[0].buckets);
    oversized = layout.add<uint32_t>(sort.n / lists.longest_on_chip);
}

parprim_status SampleSort::run() const
{
    pp_note_method(sort.session.call, "sample sort");
    const uint64_t seed = sampling_seed();
    for (int number = level_count - 1; number >= 0; number--) {
        const bool is_first = number == level_count - 1;
        const Sampling sampling = {levels[number], is_first ? Level{} : levels[number + 1],
                                   !is_first,      is_first && is_flat ? sort.n : 0,
                                   fanout,         (seed * most_levels + number) << 13};
        PP_TRY(choose_splitters(sort, sampling, bounds[number].segments));
        // With one level, a sort in place moves equal keys too, and the check would gain little.
        if (is_first && is_flat && !sort.arrays.is_in_place && level_count > 1)
            PP_TRY(finish_equal_keys(sort, levels[number]));
        PP_TRY(partition_tiles(sort, levels[number], bounds[number].tiles));
    }
    PP_TRY(launch(sort.session, list_buckets_kernel,
                  {ceil_div(bounds[0].buckets, list_threads), list_threads, Start::early},
                  levels[0], sort.lists, sort.first_list, longest_joined, buckets, oversized,
                  sort.log));
    PP_TRY(sort_block_segments(sort, {buckets, tile_length}));
    return sort_oversized(sort, buckets, oversized, sort.n / sort.lists.longest_on_chip);
}

} // namespace pp
