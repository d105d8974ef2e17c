// Moves a tile between global and shared memory.
//
// The sample sort leaves a bucket as one run in each tile of its segment, so a block gathers its
// items from runs of any lengths. It lists those that are not empty, and each warp takes an equal
// stretch of the items. A warp copies long runs one by one. Where they are short, each lane walks
// the list as it copies, so that all lanes have work. Writes are contiguous.
#pragma once

#include "backend_cuda/sort/block/tile.cuh"

namespace pp
{

struct Run {
    int start, length; // in its tile
};

// Run t lies in the tile that begins at origin + t * tile_length, from starts[t] up to
// starts[t + stride]. Without `starts`, the items are contiguous from `origin`.
struct Runs {
    int64_t origin;
    const uint16_t *starts;
    uint32_t count, stride;

    PP_DEVICE Run at(uint32_t run, bool exists) const
    {
        if (!exists)
            return {};
        const uint16_t *const entry = starts + run;
        __builtin_assume(__isGlobal(entry));
        return {entry[0], entry[stride] - entry[0]};
    }

    PP_DEVICE Runs from(uint32_t run, int tile_length) const
    {
        return {origin + int64_t(run) * tile_length, starts + run, count - run, stride};
    }
};

// The items of a bucket that lie in one stretch of neighbouring runs.
struct RunBatch {
    int64_t first_item; // in the bucket
    uint32_t first_run;
    int items, listed;
    // Counted within the batch: x is where a run ends, and y takes its items to their addresses.
    const int2 *list;

    PP_DEVICE const int2 *find(int item) const
    {
        const int2 *run = list;
        for (int left = listed; left > 1; left -= left / 2)
            run += run[left / 2 - 1].x <= item ? left / 2 : 0;
        return run;
    }
};

// For all threads. Calls visit with each batch, until they have covered `items`.
template <class Visit>
PP_DEVICE void for_each_batch(const Tile &tile, const Runs &runs, int tile_length, int64_t items,
                              Visit visit)
{
    // One scan counts both the items and the runs that have any.
    constexpr int item_bits = 22, item_mask = (1 << item_bits) - 1;
    constexpr unsigned most_runs = 14 * warp_size;
    static_assert(most_runs * longest_in_list(on_chip_lists - 1) <= item_mask);
    const unsigned batch_runs = min(blockDim.x, most_runs);

    RunBatch batch = {0, 0, 0, 0, tile.run_list()};
    for (; batch.first_item < items;
         batch.first_item += batch.items, batch.first_run += batch_runs) {
        const auto [start, length] =
            runs.at(batch.first_run + threadIdx.x,
                    threadIdx.x < min(batch_runs, runs.count - batch.first_run));
        const BlockSums sums = block_sums(length ? length + (1 << item_bits) : 0);
        const int before = sums.before & item_mask;
        if (length)
            tile.run_list()[sums.before >> item_bits] = {
                before + length, int(threadIdx.x) * tile_length + start - before};
        __syncthreads();
        batch.items = sums.total & item_mask, batch.listed = sums.total >> item_bits;
        visit(batch);
    }
}

// The items of a tile: those of some runs, after the first `skipped`.
struct TileSource {
    Runs runs;
    int64_t skipped;
    int tile_length;
};

// An array in global memory, of keys or values.
struct ItemArray {
    const void *items;
    int item_size;

    PP_DEVICE ItemArray from(int64_t first) const
    {
        return {keep_global_in_register(static_cast<const char *>(items) + first * item_size),
                item_size};
    }

    // Starts to copy item offsets[i] to the tile's item at + 32 i, for each i that exists.
    template <class Exists>
    PP_DEVICE void start_copies(int at, const int (&offsets)[group_items], Exists exists) const
    {
        with_width(item_size, [&](auto type) {
            using Stored = decltype(type);
            Held<Stored> *const dst = Tile::items<Held<Stored>>() + at;
            const Stored *const src = static_cast<const Stored *>(items);
            for_group(exists, [&](int i, int step) { start_copy(dst + step, src + offsets[i]); });
        });
    }

    // For whole warps. Starts to copy `count` items from `first` on to the tile's from `at` on.
    template <class Stored>
    PP_DEVICE void start_run(int at, int first, int count) const
    {
        constexpr int batch = 4, step = batch * warp_size;
        Held<Stored> *dst = Tile::items<Held<Stored>>() + at + lane_id();
        const Stored *src = static_cast<const Stored *>(items) + (first + lane_id());
#pragma unroll 1
        for (int left = count - lane_id(); left > 0; left -= step, dst += step, src += step) {
#pragma unroll
            for (int i = 0; i < step; i += warp_size)
                if (i < left)
                    start_copy(dst + i, src + i);
        }
    }
};

// A warp's stretch of the striped arrangement.
struct Stretch {
    int begin, end;

    PP_DEVICE explicit Stretch(int length)
    {
        const Striped own(length);
        begin = own.first - lane_id();
        end = min(begin + own.rounds * warp_size, length);
    }
};

PP_DEVICE void start_contiguous(const Tile &tile, ItemArray array)
{
    const Stretch own(tile.length);
    with_width(array.item_size, [&](auto type) {
        array.start_run<decltype(type)>(own.begin, own.begin, own.end - own.begin);
    });
}

// These two take the batch's items from `begin` to `end`. The tile starts at item `shift`.
template <class Stored>
PP_DEVICE void start_long_runs(const RunBatch &batch, int begin, int end, int shift,
                               ItemArray array)
{
    const Stretch own(end - begin);
    const int last = begin + own.end;
    int item = begin + own.begin;
#pragma unroll 1
    for (const int2 *listed = batch.find(item); item < last; listed++) {
        const int2 run = *listed;
        array.start_run<Stored>(item - shift, item + run.y, min(run.x, last) - item);
        item = run.x;
    }
}

PP_DEVICE void start_short_runs(const RunBatch &batch, int begin, int end, int shift,
                                ItemArray array)
{
    const Striped own(end - begin);
    if (own.left <= 0)
        return;
    const int last = begin + own.first + own.left - 1;
    const int2 *listed = batch.find(begin + own.first);
    int2 run = *listed;
#pragma unroll 1
    for (int first = begin + own.first; first <= last; first += group_length) {
        int offsets[group_items];
#pragma unroll
        for (int i = 0; i < group_items; i++) {
            const int item = min(first + i * warp_size, last);
            while (item >= run.x)
                run = *++listed;
            offsets[i] = item + run.y;
        }
        array.start_copies(first - shift, offsets,
                           [&](int i) { return i * warp_size <= last - first; });
    }
}

PP_DEVICE void start_batch(const Tile &tile, const RunBatch &batch, int shift, ItemArray array)
{
    constexpr int shortest_long_run = 24;
    const int begin = max(shift, 0), end = min(shift + tile.length, batch.items);
    // Narrow items are not copied asynchronously, so each run would wait for the one before.
    if (array.item_size < 4 || batch.items < shortest_long_run * batch.listed)
        start_short_runs(batch, begin, end, shift, array);
    else if (array.item_size == 4)
        start_long_runs<uint32_t>(batch, begin, end, shift, array);
    else
        start_long_runs<uint64_t>(batch, begin, end, shift, array);
}

// With a run for each lane, every warp finds its own stretch, and needs no list and no barrier.
template <class Stored>
PP_DEVICE void start_few_runs(const Tile &tile, const TileSource &source, ItemArray array)
{
    const Run own_run = source.runs.at(lane_id(), lane_id() < source.runs.count);
    const int end = inclusive_sum_in_lanes<warp_size>(own_run.length) - int(source.skipped);
    const int shift = lane_id() * source.tile_length + own_run.start - (end - own_run.length);
    const Stretch own(tile.length);
    unsigned runs = __ballot_sync(all_lanes, own_run.length && end > own.begin);
#pragma unroll 1
    for (int item = own.begin; item < own.end; runs &= runs - 1) {
        const int lane = __ffs(runs) - 1, last = min(__shfl_sync(all_lanes, end, lane), own.end);
        array.start_run<Stored>(item, item + __shfl_sync(all_lanes, shift, lane), last - item);
        item = last;
    }
}

// For all threads. Starts to load the tile from `array`.
PP_DEVICE void start_gather(const Tile &tile, const TileSource &source, ItemArray array)
{
    const Runs &runs = source.runs;
    if (!runs.starts) {
        const int64_t first = runs.origin + source.skipped;
        start_contiguous(tile, array.from(first));
    } else if (runs.count <= warp_size && array.item_size == 4) {
        start_few_runs<uint32_t>(tile, source, array.from(runs.origin));
    } else if (runs.count <= warp_size && array.item_size == 8) {
        start_few_runs<uint64_t>(tile, source, array.from(runs.origin));
    } else {
        const int64_t end = source.skipped + tile.length;
        for_each_batch(tile, runs, source.tile_length, end, [&](const RunBatch &batch) {
            const int64_t origin = runs.origin + int64_t(batch.first_run) * source.tile_length;
            if (source.skipped < batch.first_item + batch.items)
                start_batch(tile, batch, source.skipped - batch.first_item, array.from(origin));
        });
    }
}

PP_DEVICE void finish_gather()
{
    finish_copies();
    __syncthreads();
}

// For all threads. Writes item_at(position) for each position below the length. The first few items
// go apart, so that each warp then writes whole sectors: a part of one costs more.
template <class Stored, class ItemAt>
PP_DEVICE void write_items(int length, Stored *dst, ItemAt item_at)
{
    const int head = min(int(-uintptr_t(dst) / sizeof(Stored) % warp_size), length);
    if (threadIdx.x < head)
        dst[threadIdx.x] = item_at(threadIdx.x);
    dst += head;
    __builtin_assume(__isGlobal(dst));
    for_each_item(
        length - head, [&](int at) { return item_at(head + at); },
        [&](int at, Stored item) { dst[at] = item; });
}

// One tile's way from one array to another, or back to the same.
struct Move {
    enum Array : uint8_t { input, work, spare, output };

    TileSource source;
    int64_t start; // of the destination
    int written;   // items, of the first in the tile's order
    Array from, to;

    // For all threads.
    template <class Key>
    PP_DEVICE void start_keys(const Arrays &arrays, const Tile &tile) const
    {
        start_gather(tile, source, {source_keys(arrays), sizeof(Key) == 8 ? 8 : arrays.key_size});
    }

    // For one thread. Asks for the keys to be brought into L2, if they are contiguous.
    PP_DEVICE void prefetch_keys(const Arrays &arrays, int length) const
    {
        if (!source.runs.starts)
            prefetch_to_l2(static_cast<const char *>(source_keys(arrays)) +
                               (source.runs.origin + source.skipped) * arrays.key_size,
                           length * arrays.key_size);
    }

    // For all threads. Writes key_at(position).
    template <class Key, class KeyAt>
    PP_DEVICE void write_keys(const Arrays &arrays, KeyAt key_at) const
    {
        void *const keys = target_keys(arrays);
        with_stored<Key>(arrays.key_size, [&](auto type) {
            write_items(written, static_cast<decltype(type) *>(keys) + start, key_at);
        });
    }

    // For all threads. `convert` makes a key of what the tile holds.
    template <class Key, class Convert>
    PP_DEVICE void write_held_keys(const Arrays &arrays, const Tile &tile, Convert convert) const
    {
        const uint16_t *const order = tile.order();
        write_keys<Key>(arrays, [&](int at) { return convert(tile.items<Key>()[order[at]]); });
    }

    // For all threads. The values take the keys' place in shared memory.
    PP_DEVICE void move_values(const Arrays &arrays, const Tile &tile) const
    {
        if (!arrays.value_size)
            return;
        __syncthreads();
        const void *const values =
            from == input ? arrays.in_values : arrays.values_at<char>(from == spare, 0);
        if (values) {
            start_gather(tile, source, {values, arrays.value_size});
            finish_gather();
        }
        const uint16_t *const order = tile.order();
        void *const target =
            to == output ? arrays.out_values : arrays.values_at<char>(to == spare, 0);
        with_width(arrays.value_size, [&](auto type) {
            using Value = decltype(type);
            Value *const dst = static_cast<Value *>(target) + start;
            if (sizeof(Value) >= 4 && from == input && !arrays.in_values) {
                const Value first = arrays.index_base + source.runs.origin + source.skipped;
                return write_items(written, dst, [&](int at) { return first + order[at]; });
            }
            write_items(written, dst, [&](int at) { return tile.items<Held<Value>>()[order[at]]; });
        });
    }

    PP_DEVICE const void *source_keys(const Arrays &arrays) const
    {
        return from == input ? arrays.in_keys : arrays.keys_at<char>(from == spare, 0);
    }

    PP_DEVICE void *target_keys(const Arrays &arrays) const
    {
        return to == output ? arrays.out_keys : arrays.keys_at<char>(to == spare, 0);
    }
};

// The items of a large segment that fall between two splitters, and where they belong.
struct Bucket {
    Runs runs;
    int64_t start, length;
    Destination destination;
    uint64_t rank; // of all its keys, if they are equal
    bool is_equal;

    // Equal keys with no values need not be read, unless they are zeros or NaNs, whose bits vary.
    template <class Rank>
    PP_DEVICE bool is_one_key(const Arrays &arrays, Rank &key) const
    {
        if (!is_equal || arrays.value_size)
            return false;
        key = arrays.order<Rank>().with_rank([&](auto order) { return key_of(order, Rank(rank)); });
        if (arrays.half_infinity)
            return pp_rank_tells_key(PARPRIM_F16, rank ^ arrays.flip);
        return !arrays.is_float || (key != 0 && key != ~KeyOrder<Rank>::sign);
    }
};

} // namespace pp
