// Prepares a level of the sample sort, with one block for each segment. It takes room for the
// segment's tiles, buckets and table, finds where each tile's items begin, and chooses the
// splitters.
//
// The splitters are evenly spaced ranks of a sorted sample, as in Frazer and McKellar's samplesort
// (1970). The sample is stratified.
#include "backend_cuda/sort/block/block_sort.cuh"
#include "backend_cuda/sort/sample/level.cuh"
#include "backend_cuda/sort/sample/sampling.cuh"

namespace pp
{
namespace
{

struct Prepared {
    SplitSegment segment;
    uint32_t first_tile;
};

// For one thread. The segments are the parent's buckets, and then the caller's segments that join.
PP_DEVICE void describe(const Arrays &arrays, const Sampling &job, uint32_t id, uint32_t inherited,
                        Prepared &prepared)
{
    const Level &level = job.level;
    SplitSegment segment = {};
    if (id < inherited) {
        segment.items = job.parent.bucket(id);
        segment.from = job.parent.writes_spare() ? Move::spare : Move::work;
    } else {
        const LargeSegment given = job.whole_length ? LargeSegment{0, job.whole_length}
                                                    : level.large_segments[id - inherited];
        const int64_t start = arrays.start_of(given.id);
        segment.items = {{start}, start, given.length, arrays.destination_of(given.id)};
        segment.from = Move::input;
    }
    if (const int64_t length = segment.items.length) {
        segment.tiles = ceil_div(length, level.tile_length);
        segment.buckets = segment.items.is_equal ? 1 : job.fanout.buckets(length, level.number);
        prepared.first_tile = atomicAdd(&level.counts->tiles, segment.tiles);
        segment.first_bucket = atomicAdd(&level.counts->buckets, segment.buckets);
        segment.table = level.table + atomicAdd(&level.counts->table_entries,
                                                (segment.buckets + 1ull) * segment.tiles);
    }
    prepared.segment = level.segments[id] = segment;
}

// For all threads. Lists the segment's tiles, and loads the sample.
template <class Rank>
PP_DEVICE void walk_segment(const Arrays &arrays, const Sampling &job, uint32_t id,
                            const Prepared &prepared, const Tile &sample)
{
    const SplitSegment &segment = prepared.segment;
    const Runs &runs = segment.items.runs;
    const int tile_length = job.level.tile_length;
    ListedTile *const tiles = job.level.tiles + prepared.first_tile;
    const SamplePlaces places(job.seed + (segment.items.start << 16), sample.length,
                              segment.items.length);
    const void *const keys = Move{{}, 0, 0, segment.from}.source_keys(arrays);
    const auto load = [&](int i, int64_t at) {
        with_stored<Rank>(arrays.key_size, [&](auto type) {
            start_copy(sample.items<Rank>() + i, static_cast<const decltype(type) *>(keys) + at);
        });
    };

    int next_sample = threadIdx.x;
    uint32_t next_tile = threadIdx.x;
    if (!runs.starts) {
        for (; next_sample < sample.length; next_sample += blockDim.x)
            load(next_sample, runs.origin + places[next_sample]);
        for (; next_tile < segment.tiles; next_tile += blockDim.x)
            tiles[next_tile] = {id, next_tile};
        return;
    }
    int64_t place = places[next_sample];
    for_each_batch(sample, runs, tile_length, segment.items.length, [&](const RunBatch &batch) {
        const int64_t end = min(batch.first_item + batch.items, segment.items.length);
        const int64_t origin = runs.origin + int64_t(batch.first_run) * tile_length;
        for (; next_sample < sample.length && place < end; place = places[next_sample]) {
            const int item = place - batch.first_item;
            load(next_sample, origin + (item + batch.find(item)->y));
            next_sample += blockDim.x;
        }
        for (; int64_t(next_tile) * tile_length < end; next_tile += blockDim.x) {
            const int item = int64_t(next_tile) * tile_length - batch.first_item;
            const int2 *const run = batch.find(item);
            tiles[next_tile] = {id, next_tile, batch.first_run + (item + run->y) / tile_length,
                                uint32_t(item - (run == batch.list ? 0 : run[-1].x))};
        }
    });
}

// A key that is frequent enough to be two splitters gets a bucket to itself, as in IPS4o. Ranks are
// whole numbers, so it is enough to lower the first of them by one, and the search pays nothing.
template <class Rank>
PP_DEVICE Rank splitter(const Tile &sample, int bucket, int buckets)
{
    if (bucket == buckets - 1)
        return ~Rank(0);
    const int spacing = sample.length / buckets;
    const auto quantile = [&](int i) {
        return sample.items<Rank>()[sample.order()[(i + 1) * spacing - 1]];
    };
    const Rank rank = quantile(bucket);
    const bool is_first = bucket == 0 || quantile(bucket - 1) < rank;
    const bool repeats = bucket < buckets - 2 && quantile(bucket + 1) == rank;
    return rank - (is_first && repeats && rank > 0);
}

template <class Rank>
__global__ void __launch_bounds__(most_block_threads, 2)
    splitters_kernel(const __grid_constant__ Arrays arrays, const __grid_constant__ Sampling job,
                     Counters *counters, int last_list)
{
    __shared__ Prepared prepared;
    const Level &level = job.level;
    await_previous_kernel();
    if (job.whole_length && threadIdx.x == 0)
        *counters = {};
    // Words in the last list have been through a network, and it starts again for the buckets.
    if (!job.has_parent && arrays.keys_are_words() && blockIdx.x == 0 && threadIdx.x == 0)
        counters->segments[last_list] = 0;
    const uint32_t inherited = job.has_parent ? job.parent.counts->buckets : 0;
    const uint32_t count = job.whole_length ? 1 : inherited + level.counts->large_segments;

    for (uint32_t id = blockIdx.x; id < count; id += gridDim.x) {
        __syncthreads();
        if (threadIdx.x == 0)
            describe(arrays, job, id, inherited, prepared);
        __syncthreads();
        const int buckets = prepared.segment.buckets;
        if (!buckets)
            continue;
        const int spacing =
            min(job.fanout.oversampling[level.number > 0], Tile::capacity() / buckets);
        const Tile sample = {sizeof(Rank), buckets > 1 ? buckets * spacing : 0};
        walk_segment<Rank>(arrays, job, id, prepared, sample);
        finish_copies();
        __syncthreads();
        if (sample.length)
            sort_tile<Rank>(sample, arrays.order<Rank>(), false, nullptr);
        for (int bucket = threadIdx.x; bucket < buckets; bucket += blockDim.x) {
            const uint32_t at = prepared.segment.first_bucket + bucket;
            level.owners[at] = id;
            level.splitters[at] = splitter<Rank>(sample, bucket, buckets);
            level.starts[at] = 0;
        }
    }
}

} // namespace

parprim_status choose_splitters(const Sort &sort, const Sampling &sampling, int64_t most_segments)
{
    // A flat sort has few segments, and waits for each. The caller may have thousands.
    const bool are_many = !sampling.whole_length && sampling.level.number == 0 &&
                          most_segments > 4 * sort.session.gpu->multiprocessors;
    const int threads = threads_for_list(sort.last_list) / (are_many ? 4 : 1);
    Arrays keys_only = sort.arrays;
    keys_only.value_size = 0;
    Grid grid = {most_segments, threads, sampling.whole_length ? Start::in_order : Start::early,
                 Tile::shared_bytes(keys_only, threads)};
    return with_held_key(sort.arrays, [&](auto rank) {
        const auto kernel = splitters_kernel<decltype(rank)>;
        PP_TRY(fit_to_gpu(sort.session, kernel, grid));
        return launch(sort.session, kernel, grid, sort.arrays, sampling, sort.lists.counters,
                      sort.last_list);
    });
}

} // namespace pp
