// Sorts fewer than 2^30 keys of up to 32 bits stably, with or without values.
//
// This is Onesweep (Adinets and Merrill, 2022), the LSD radix sort of CUB: each pass reads and
// writes an item once, and a tile learns where its buckets go by decoupled look-back. It departs
// from CUB in skipping digits that do not vary and in writing whole sectors. The host launches
// every pass that the keys' width leaves possible, and those that the plan does not need end at
// once.
#include "backend_cuda/sort/onesweep/onesweep.cuh"

#include "backend_cuda/common/batches.cuh"
#include "backend_cuda/sort/onesweep/tile.cuh"

namespace pp
{
namespace
{

// Short tiles spread a small array over the GPU, and have little code to fetch. Longer ones write
// longer runs of each bucket, and registers bound them. Their counts of items are odd, which keeps
// the runs of evenly spread keys in different banks.
template <class Value>
using ShortTile = OnesweepShape<Value, 512, 10>;
template <class Value>
using MediumTile = OnesweepShape<Value, 512,
                                 sizeof(Value) == 8   ? 15
                                 : sizeof(Value) == 4 ? 23
                                                      : 27>;
// With values, one block on a multiprocessor beats two.
template <class Value>
using LongTile = OnesweepShape<Value, 1024, sizeof(Value) == 8 ? 15 : 25>;

static_assert(ShortTile<NoValue>::length == longest_single_tile);

// For each multiprocessor: the items from which the longer tiles are faster.
constexpr int medium_from = 10240, long_from = 100000;
// Until there are this many waves of long tiles, a last one that is mostly empty undoes their gain.
constexpr int many_waves = 7;
constexpr int fewest_rounds = 4;

// What a tile publishes for each bucket.
constexpr uint32_t has_aggregate = 1u << 30, has_prefix = 1u << 31, state_value = has_aggregate - 1;
static_assert(most_onesweep_items <= state_value);

// For a bucket's thread: where its items go, after those of all earlier tiles. Like CUB's scan, it
// relies on blocks starting in the order of their indices: tickets would cost 2% to 5%.
PP_DEVICE uint32_t look_back(const volatile uint32_t *own_state)
{
    constexpr int batch = 12; // loads in flight
    uint32_t place = 0;
    for (int left = blockIdx.x;; left -= batch, own_state -= batch * bucket_count) {
        uint32_t tile_states[batch];
#pragma unroll
        for (int i = 0; i < batch; i++)
            tile_states[i] = i < left ? own_state[-(i + 1) * bucket_count] : 0;
#pragma unroll
        for (int i = 0; i < batch; i++) {
            while (!tile_states[i])
                tile_states[i] = own_state[-(i + 1) * bucket_count];
            place += tile_states[i] & state_value;
            if (tile_states[i] & has_prefix)
                return place;
        }
    }
}

// This block's tile in one pass.
template <class Shape>
struct TilePass {
    using HeldValue = typename Shape::HeldValue;

    const Onesweep &sort;
    const int pass, passes, digit;

    PP_DEVICE uint32_t first() const { return blockIdx.x * sort.tile_length; }
    PP_DEVICE int count() const { return min(sort.n - first(), sort.tile_length); }
    PP_DEVICE bool from_spare() const { return (passes - pass) % 2; }
    PP_DEVICE bool is_last() const { return pass == passes - 1; }
    PP_DEVICE uint32_t room() const { return is_last() ? sort.wanted : sort.n; }

    PP_DEVICE volatile uint32_t *tile_state(int of_pass) const
    {
        return sort.tile_states + (of_pass % 2 * gridDim.x + blockIdx.x) * bucket_count +
               threadIdx.x;
    }

    template <class Tile>
    PP_DEVICE void load_values(const Tile &tile, HeldValue (&values)[Shape::items]) const
    {
        if (pass == 0 && !sort.arrays.in_values)
            return tile.for_own(
                [&](int i, int at) { values[i] = sort.arrays.index_base + first() + at; });
        with_stored<HeldValue>(sort.arrays.value_size, [&](auto type) {
            const auto *const src = static_cast<const decltype(type) *>(source_values()) + first();
            tile.for_own([&](int i, int at) { values[i] = src[at]; });
        });
    }

    // For a bucket's thread.
    PP_DEVICE void find_prefix(uint32_t start, uint32_t total) const
    {
        const uint32_t place =
            blockIdx.x ? look_back(tile_state(pass)) : sort.plan->starts[digit][threadIdx.x];
        *tile_state(pass) = has_prefix | (place + total);
        *tile_state(pass + 1) = 0;
        Shape::shared().offsets[threadIdx.x] = place - start;
    }

    PP_DEVICE const void *source_keys() const
    {
        return pass ? sort.arrays.keys_at<char>(from_spare(), 0) : sort.arrays.in_keys;
    }

    PP_DEVICE const void *source_values() const
    {
        return pass ? sort.arrays.values_at<char>(from_spare(), 0) : sort.arrays.in_values;
    }

    // For the block that will take this one's place. With values, L2 has no room for that.
    PP_DEVICE void prefetch_keys() const
    {
        const int64_t start = first() + int64_t(sort.wave_blocks) * sort.tile_length;
        const int size = sort.arrays.key_size;
        if (threadIdx.x == 0 && start + sort.tile_length <= sort.n)
            prefetch_to_l2(static_cast<const char *>(source_keys()) + start * size,
                           sort.tile_length * size);
    }

    using WindowBuckets = Packed<Shape::windows, bucket_bits>;

    template <bool IsCut, class Tile>
    PP_DEVICE void write_keys(const Tile &tile, WindowBuckets &buckets) const
    {
        const Arrays &arrays = sort.arrays;
        void *const dst = is_last() ? arrays.out_keys : arrays.keys_at<char>(!from_spare(), 0);
        tile.with_stored_key(arrays.key_size, [&](auto type) {
            tile.template write<IsCut>(static_cast<decltype(type) *>(dst),
                                       !Shape::has_values || dst, room(),
                                       [&](int i, int cell, uint32_t &bucket) {
                                           const uint32_t key = Shape::shared().keys[cell];
                                           bucket = tile.digit_of(key, digit);
                                           if constexpr (Shape::has_values)
                                               buckets.set(i, bucket);
                                           return Tile::template stored_key<decltype(type)>(key);
                                       });
        });
    }

    template <bool IsCut, class Tile>
    PP_DEVICE void write_values(const Tile &tile, const HeldValue (&values)[Shape::items],
                                const WindowBuckets &buckets) const
    {
        __syncthreads();
        tile.for_own([&](int i, int) { tile.value_cell(i) = values[i]; });
        __syncthreads();
        const Arrays &arrays = sort.arrays;
        void *const dst = is_last() ? arrays.out_values : arrays.values_at<char>(!from_spare(), 0);
        with_stored<HeldValue>(arrays.value_size, [&](auto type) {
            tile.template write<IsCut>(static_cast<decltype(type) *>(dst), true, room(),
                                       [&](int i, int cell, uint32_t &bucket) {
                                           bucket = buckets[i];
                                           return Shape::shared().values[cell];
                                       });
        });
    }

    template <bool Full, bool IsCut, class RankOf>
    PP_DEVICE void move(RankOf rank_of) const
    {
        OnesweepTile<Shape, RankOf, Full> tile(rank_of, count());
        tile.with_stored_key(sort.arrays.key_size, [&](auto type) {
            tile.load_keys(static_cast<const decltype(type) *>(source_keys()) + first(),
                           sort.arrays.half_infinity);
        });
        uint32_t total;
        const uint32_t start = tile.group_keys(digit, [&](uint32_t counted) {
            total = counted;
            if (blockIdx.x)
                *tile_state(pass) = has_aggregate | total;
        });

        if (threadIdx.x < bucket_count)
            find_prefix(start, total);

        // Values arrive while the keys leave.
        HeldValue values[Shape::items];
        if constexpr (Shape::has_values)
            load_values(tile, values);
        __syncthreads();
        WindowBuckets buckets;
        write_keys<IsCut>(tile, buckets);
        if constexpr (Shape::has_values)
            write_values<IsCut>(tile, values, buckets);
        else
            prefetch_keys();
    }

    // Without a source, items are their indices.
    PP_DEVICE void copy_items(void *out, const void *in, int size) const
    {
        const uint32_t start = first();
        const int wanted = out ? min(count(), int(sort.wanted - start)) : 0;
        with_width(size, [&](auto type) {
            using Item = decltype(type);
            for_each_loaded<8>(
                wanted, Shape::threads, 0, 1,
                [&](int i) {
                    return in ? static_cast<const Item *>(in)[start + i]
                              : Item(sort.arrays.index_base + start + i);
                },
                [&](Item item, int i) { static_cast<Item *>(out)[start + i] = item; });
        });
    }

    PP_DEVICE void copy() const
    {
        copy_items(sort.arrays.out_keys, source_keys(), sort.arrays.key_size);
        if constexpr (Shape::has_values)
            copy_items(sort.arrays.out_values, source_values(), sort.arrays.value_size);
    }

    // Where the plan fills, the keys are the least one, plus some steps of the digit's unit. For
    // all threads: thread i puts the start of step i in shared memory, and returns it.
    PP_DEVICE uint32_t load_step() const
    {
        if (threadIdx.x >= bucket_count)
            return UINT32_MAX;
        const uint32_t first_bucket = ~sort.plan->inverted_least >> digit * bucket_bits;
        return Shape::shared().offsets[threadIdx.x] =
                   sort.plan->starts[digit][(first_bucket + threadIdx.x) % bucket_count];
    }

    // The place is in one of so many steps, from the one given.
    PP_DEVICE uint32_t filled_key(uint32_t least, uint32_t place, uint32_t step, int steps) const
    {
        for (; steps > 1; steps -= steps / 2)
            step += Shape::shared().offsets[step + steps / 2] <= place ? steps / 2 : 0;
        return (least + (step << digit * bucket_bits)) ^ uint32_t(sort.arrays.flip);
    }

    PP_DEVICE void fill() const
    {
        const uint32_t least = ~sort.plan->inverted_least, start = load_step();
        const int first_step = __syncthreads_count(start <= first()) - 1;
        const int steps = __syncthreads_count(start < first() + count()) - first_step;
        with_stored<uint32_t>(sort.arrays.key_size, [&](auto type) {
            auto *const keys = static_cast<decltype(type) *>(sort.arrays.out_keys) + first();
            const int wanted = min(count(), int(sort.wanted - first()));
            for (int i = threadIdx.x; i < wanted; i += Shape::threads)
                keys[i] = filled_key(least, first() + i, first_step, steps);
        });
    }

    PP_DEVICE void run() const
    {
        sort.arrays.template order<uint32_t>().with_rank_unless_half([&](auto rank_of) {
            if constexpr (Shape::length > ShortTile<NoValue>::length) {
                // Testing each place would slow a whole sort by 1%.
                if (count() == Shape::length)
                    return room() == sort.n ? move<true, false>(rank_of)
                                            : move<true, true>(rank_of);
            }
            move<false, true>(rank_of);
        });
    }
};

template <class Shape>
__global__ void __launch_bounds__(Shape::threads, Shape::resident_blocks)
    pass_kernel(const __grid_constant__ Onesweep sort, int pass)
{
    await_previous_kernel();
    const OnesweepPlan &plan = *sort.plan;
    const TilePass<Shape> tile = {sort, pass, plan.passes, plan.digits[pass]};
    if (pass >= tile.passes)
        return;
    if (const bool fills = !Shape::has_values && plan.fills; fills || tile.digit == no_digit) {
        if (sort.arrays.read_places.meet(tile.first(), tile.count()))
            fills ? tile.fill() : tile.copy();
        return;
    }
    tile.run();
}

// The passes of a sort that is wanted only for its picks. That of a small range is little more than
// its launches, so the picks get none of their own.
template <class Shape>
__global__ void __launch_bounds__(Shape::threads, Shape::resident_blocks)
    picking_pass_kernel(const __grid_constant__ Onesweep sort, int pass,
                        const __grid_constant__ Picks picks)
{
    const Arrays &arrays = sort.arrays;
    // A warp reads arguments that differ one after another, so one block does that while it waits.
    const bool holds_place = pass == 0 && blockIdx.x == 0 && threadIdx.x < picks.count;
    const uint32_t place = holds_place ? picks.places[threadIdx.x] : 0;
    const auto pick = [&](uint64_t key) {
        if (threadIdx.x < picks.count)
            store_bits(picks.out, arrays.key_size, threadIdx.x, key);
    };
    await_previous_kernel();
    OnesweepPlan &plan = *sort.plan;
    const TilePass<Shape> tile = {sort, pass, plan.passes, plan.digits[pass]};
    if (pass >= tile.passes)
        return;
    if (!plan.fills && tile.digit != no_digit) {
        if (holds_place)
            plan.picked_places[threadIdx.x] = place;
        tile.run();
        if (tile.is_last() && is_last_block(&plan.blocks_done))
            pick(load_bits(arrays.out_keys, arrays.key_size,
                           plan.picked_places[threadIdx.x % Picks::most]));
    } else if (blockIdx.x == 0 && plan.fills) {
        tile.load_step();
        __syncthreads();
        pick(tile.filled_key(~plan.inverted_least, place, 0, bucket_count));
    } else if (blockIdx.x == 0) {
        pick(load_bits(arrays.in_keys, arrays.key_size, place));
    }
}

// An array of one tile never leaves the chip.
template <class Shape, class RankOf>
PP_DEVICE void sort_one_tile(const Onesweep &sort, RankOf rank_of)
{
    using HeldValue = typename Shape::HeldValue;
    const Arrays &arrays = sort.arrays;
    const auto &shared = Shape::shared();
    OnesweepTile<Shape, RankOf, false> tile(rank_of, sort.n);
    HeldValue values[Shape::items];
    tile.with_stored_key(arrays.key_size, [&](auto type) {
        tile.load_keys(static_cast<const decltype(type) *>(arrays.in_keys), arrays.half_infinity);
    });
    if constexpr (Shape::has_values)
        with_stored<HeldValue>(arrays.value_size, [&](auto type) {
            const auto *const given = static_cast<const decltype(type) *>(arrays.in_values);
            tile.for_own(
                [&](int i, int at) { values[i] = given ? given[at] : arrays.index_base + at; });
        });

#pragma unroll 1
    for (int digit = 0; digit < arrays.key_size; digit++) {
        tile.group_keys(digit, [](uint32_t) {});
        __syncthreads();
        tile.for_own([&](int i, int at) { tile.keys[i] = shared.keys[at]; });
        if constexpr (Shape::has_values) {
            __syncthreads();
            tile.for_own([&](int i, int) { tile.value_cell(i) = values[i]; });
            __syncthreads();
            tile.for_own([&](int i, int at) { values[i] = shared.values[at]; });
        }
    }

    const auto write = [&](auto *out, auto item) {
        tile.for_own([&](int i, int at) {
            if (at < sort.wanted)
                out[at] = item(i);
        });
    };
    if (arrays.out_keys)
        tile.with_stored_key(arrays.key_size, [&](auto type) {
            using Key = decltype(type);
            write(static_cast<Key *>(arrays.out_keys),
                  [&](int i) { return tile.template stored_key<Key>(tile.keys[i]); });
        });
    if constexpr (Shape::has_values)
        with_stored<HeldValue>(arrays.value_size, [&](auto type) {
            write(static_cast<decltype(type) *>(arrays.out_values),
                  [&](int i) { return values[i]; });
        });
}

template <class Shape>
__global__ void __launch_bounds__(Shape::threads)
    one_tile_kernel(const __grid_constant__ Onesweep sort)
{
    sort.arrays.order<uint32_t>().with_rank_unless_half(
        [&](auto rank_of) { sort_one_tile<Shape>(sort, rank_of); });
}

Onesweep describe(const Sort &sort)
{
    return {sort.arrays, uint32_t(sort.n), uint32_t(sort.arrays.k ? sort.arrays.k : sort.n)};
}

// Shortens the tiles so that the last wave of blocks is as full as the others.
template <class Shape>
uint32_t even_tile_length(uint32_t n, int wave_blocks)
{
    const uint32_t waves = ceil_div(n, wave_blocks * Shape::length);
    const int rounds = ceil_div(n, waves * wave_blocks * Shape::threads);
    // A whole tile has faster code.
    return rounds > Shape::items * 7 / 8 ? Shape::length
                                         : std::max(rounds, fewest_rounds) * Shape::threads;
}

template <class Shape>
parprim_status run_passes(Sort &whole, int wave_blocks)
{
    const Session &session = whole.session;
    Onesweep sort = describe(whole);
    sort.wave_blocks = wave_blocks;
    sort.tile_length = even_tile_length<Shape>(sort.n, wave_blocks);
    const int key_size = sort.arrays.key_size;
    const Grid grid = {ceil_div(sort.n, sort.tile_length), Shape::threads, Start::early,
                       sizeof(typename Shape::Memory)};
    const bool only_fills = key_size == 1 && !Shape::has_values;
    const size_t tile_states = only_fills ? 0 : grid.blocks * bucket_count;
    size_t zeroed_bytes;
    PP_TRY(take_scratch(session, [&](Layout &layout) {
        sort.plan = layout.add<OnesweepPlan>(1);
        sort.tile_states = layout.add<uint32_t>(tile_states);
        zeroed_bytes = layout.bytes();
        layout.add<uint32_t>(tile_states); // for odd passes, and cleared by the first
        if (!only_fills)
            whole.arrange_work_arrays(layout);
    }));
    sort.arrays = whole.arrays;
    const auto run = [&](auto kernel, const auto &...picks) -> parprim_status {
        PP_TRY(allow_shared_bytes(session, kernel, grid.shared_bytes));
        PP_TRY(session.check(cudaMemsetAsync(sort.plan, 0, zeroed_bytes, session.stream)));
        PP_TRY(plan_onesweep(session, sort));
        for (int pass = 0; pass < (only_fills ? 1 : std::max(key_size, 2)); pass++)
            PP_TRY(launch(session, kernel, grid, sort, pass, picks...));
        return PARPRIM_OK;
    };
    if constexpr (!Shape::has_values) {
        if (whole.picks)
            return run(picking_pass_kernel<Shape>, *whole.picks);
    }
    return run(pass_kernel<Shape>);
}

template <class Value>
parprim_status run(Sort &sort)
{
    const Session &session = sort.session;
    using Short = ShortTile<Value>;
    using Medium = MediumTile<Value>;
    using Long = LongTile<Value>;
    if (sort.n <= Short::length) {
        const Grid grid = {1, Short::threads, Start::in_order, sizeof(typename Short::Memory)};
        PP_TRY(allow_shared_bytes(session, one_tile_kernel<Short>, grid.shared_bytes));
        return launch(session, one_tile_kernel<Short>, grid, describe(sort));
    }

    const int multiprocessors = session.gpu->multiprocessors,
              block_range = sort.n / multiprocessors;
    const size_t room = session.gpu->max_dynamic_shared_bytes;
    if constexpr (Long::has_values) {
        const bool fills_waves = block_range >= many_waves * Long::length ||
                                 block_range % Long::length > Long::length / 2;
        if (block_range >= long_from && fills_waves && sizeof(typename Long::Memory) <= room)
            return run_passes<Long>(sort, multiprocessors * Long::resident_blocks);
    }
    if (block_range >= medium_from && sizeof(typename Medium::Memory) <= room)
        return run_passes<Medium>(sort, multiprocessors * Medium::resident_blocks);
    return run_passes<Short>(sort, multiprocessors);
}

} // namespace

parprim_status onesweep_sort(Sort &sort)
{
    pp_note_method(sort.session.call, "onesweep");
    if (!sort.arrays.value_size)
        return run<NoValue>(sort);
    return sort.arrays.value_size == 8 ? run<uint64_t>(sort) : run<uint32_t>(sort);
}

} // namespace pp
