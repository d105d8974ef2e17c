// The pass of a sample sort's level: it groups each tile by bucket, stably, and writes it whole.
//
// Keys are classified as in Sanders and Winkel's super scalar sample sort (2004), by a search
// without branches through a tree of splitters in breadth-first order. No tile waits for another,
// and each records in its segment's table where its buckets start.
#include "backend_cuda/sort/block/multisplit.cuh"
#include "backend_cuda/sort/sample/level.cuh"

namespace pp
{
namespace
{

template <class Rank>
struct Task {
    Move move;
    uint16_t *table; // at this tile's column
    uint32_t first_bucket, buckets, tiles;
    bool is_one_key;
    Rank key;
};

template <class Rank>
PP_DEVICE void describe(const Arrays &arrays, const Level &level, ListedTile tile, Task<Rank> &task)
{
    const SplitSegment segment = level.segments[tile.segment];
    const Bucket &items = segment.items;
    const int64_t first = int64_t(tile.number) * level.tile_length;
    const TileSource source = items.runs.starts
                                  ? TileSource{items.runs.from(tile.first_run, level.tile_length),
                                               tile.skipped, level.tile_length}
                                  : TileSource{items.runs, first};
    const int length = min(items.length - first, int64_t(level.tile_length));
    task = {{source, items.start + first, length, segment.from,
             level.writes_spare() ? Move::spare : Move::work},
            segment.table + tile.number,
            segment.first_bucket,
            segment.buckets,
            segment.tiles};
    task.is_one_key = items.is_one_key(arrays, task.key);
}

// The tree is stored level by level from node 1. A node's place in its level is its path from the
// root, with the first turn in the lowest bit, so that a step of the search only adds a constant.
// No rank exceeds the padding.
template <class Rank>
PP_DEVICE Rank tree_node(const uint64_t *splitters, int buckets, int depth)
{
    const uint32_t node = threadIdx.x;
    if (node == 0 || node >> depth)
        return 0;
    // Reversed, the node's leading one stands below its path, and marks the middle of its range.
    const int sorted = (__brev(node) >> (32 - depth)) - 1;
    return sorted < buckets ? splitters[sorted] : ~Rank(0);
}

// A comparison and a predicated addition, which the compiler would turn into a selection as well.
PP_DEVICE void add_if_less(unsigned &sum, unsigned step, uint32_t a, uint32_t b)
{
    asm("{ .reg .pred less; setp.lt.u32 less, %2, %3; @less add.u32 %0, %0, %1; }"
        : "+r"(sum)
        : "r"(step), "r"(a), "r"(b));
}

PP_DEVICE void add_if_less(unsigned &sum, unsigned step, uint64_t a, uint64_t b)
{
    asm("{ .reg .pred less; setp.lt.u64 less, %2, %3; @less add.u32 %0, %0, %1; }"
        : "+r"(sum)
        : "r"(step), "l"(a), "l"(b));
}

// For all threads. It is a function of its own so that it has all the predicate registers.
template <class Rank>
__device__ __noinline__ void group_by_splitters(Tile tile, KeyOrder<Rank> order, bool has_values,
                                                int depth)
{
    const char *const tree = reinterpret_cast<const char *>(tile.search_tree<Rank>());
    multisplit<false>(tile, [&](const auto &indices, auto &buckets) {
        Rank ranks[group_items];
        bool has_twins = false;
        order.with_rank([&](auto rank_of) {
#pragma unroll
            for (int i = 0; i < group_items; i++) {
                const Rank key = tile.items<Rank>()[indices[i]];
                ranks[i] = rank_of(key);
                if constexpr (decltype(rank_of)::is_float)
                    has_twins |= rank_of.has_twin(key);
            }
        });

        // Paths and levels are kept as offsets in bytes.
        unsigned paths[group_items] = {};
#pragma unroll
        for (int step = 0; step < bucket_bits; step++) {
            if (step == depth)
                break;
            const unsigned level = sizeof(Rank) << step;
#pragma unroll
            for (int i = 0; i < group_items; i++)
                add_if_less(paths[i], level,
                            *reinterpret_cast<const Rank *>(tree + level + paths[i]), ranks[i]);
        }
#pragma unroll
        for (int i = 0; i < group_items; i++)
            buckets[i] = opaque(__brev(paths[i]) >> (32 - depth - (sizeof(Rank) == 8 ? 3 : 2)));
        return has_values || __any_sync(all_lanes, has_twins) || is_crowded(buckets[0]);
    });
}

// For all threads. Tells whether one bucket has the whole tile.
template <class Rank>
PP_DEVICE bool publish_starts(const Level &level, const Task<Rank> &task, const Tile &tile)
{
    const auto start_of = [&](uint32_t bucket) {
        return bucket < task.buckets ? tile.counts(0)[bucket] : tile.length;
    };
    const uint32_t bucket = threadIdx.x;
    const int start = start_of(bucket);
    if (bucket <= task.buckets)
        task.table[size_t(bucket) * task.tiles] = start;
    if (bucket < task.buckets && start)
        atomicAdd(&level.starts[task.first_bucket + bucket], start);
    return __syncthreads_or(start == 0 && start_of(bucket + 1) == tile.length);
}

template <class Rank, class DescribeNext>
PP_DEVICE void partition_tile(const Arrays &arrays, const Level &level, const Task<Rank> &task,
                              DescribeNext describe_next)
{
    const Tile tile = {Tile::item_size_of(arrays), task.move.written};
    const Move &move = task.move;
    const int depth = bit_length(task.buckets - 1);
    const Rank node = tree_node<Rank>(level.splitters + task.first_bucket, task.buckets, depth);
    if (!task.is_one_key)
        move.start_keys<Rank>(arrays, tile);
    const Task<Rank> *const next = describe_next();
    if (task.is_one_key) {
        if (move.to == Move::work)
            move.write_keys<Rank>(arrays, [key = task.key](int) { return key; });
        return;
    }
    tile.search_tree<Rank>()[threadIdx.x] = node;
    finish_gather();
    if (next)
        next->move.prefetch_keys(arrays, next->move.written);

    group_by_splitters(tile, arrays.order<Rank>(), arrays.value_size, depth);
    const bool is_one_bucket = publish_starts(level, task, tile);
    if (is_one_bucket && move.from == Move::input && move.to == Move::work && arrays.is_in_place)
        return;
    move.write_held_keys<Rank>(arrays, tile, [](Rank key) { return key; });
    move.move_values(arrays, tile);
}

template <class Rank>
__global__ void __launch_bounds__(most_block_threads, 2)
    partition_kernel(const __grid_constant__ Arrays arrays, const __grid_constant__ Level level)
{
    await_previous_kernel();
    for_each_task<Task<Rank>>(
        level.counts->tiles, [&](uint32_t i) { return level.tiles[i]; },
        [&](ListedTile tile, Task<Rank> &task) { describe(arrays, level, tile, task); },
        [&](const Task<Rank> &task, auto describe_next) {
            partition_tile(arrays, level, task, describe_next);
        });
}

} // namespace

parprim_status partition_tiles(const Sort &sort, const Level &level, int64_t most_tiles)
{
    const int threads = threads_for_list(sort.last_list);
    Grid grid = {most_tiles, threads, Start::early, Tile::shared_bytes(sort.arrays, threads)};
    return with_held_key(sort.arrays, [&](auto rank) {
        const auto kernel = partition_kernel<decltype(rank)>;
        PP_TRY(fit_to_gpu(sort.session, kernel, grid));
        return launch(sort.session, kernel, grid, sort.arrays, level);
    });
}

} // namespace pp
