// Sorts every segment of up to 64 items, and bins the others by length into lists, as in
// Hou and others, "Fast segmented sort on GPUs" (2017).
//
// A warp takes a batch of neighbouring segments, and sorts the short ones class by class, by
// networks in registers, while their cache lines are near. If only a few keys of each are wanted,
// it selects those instead.
#include "backend_cuda/sort/network/on_chip_sort.cuh"
#include "backend_cuda/sort/network/quadratic_selection.cuh"

namespace pp
{
namespace
{

constexpr int block_warps = 4, block_threads = block_warps * warp_size;
// A batch is up to this many segments for each lane: enough to fill the teams of most classes.
constexpr int most_rounds = 4;
constexpr int widest_value = 8;

// An entry of a batch. Unlike that of a list, it has room for both the start and the number, so a
// partial sort need not read the offsets again.
struct BatchEntry {
    uint64_t bits;

    static PP_DEVICE BatchEntry at(int64_t start, int number, int length)
    {
        return {uint64_t(start) << 16 | (number << 8 | length)};
    }

    PP_DEVICE int64_t start() const { return bits >> 16; }
    PP_DEVICE unsigned number() const { return uint8_t(bits >> 8); } // within the batch
    PP_DEVICE int length() const { return uint8_t(bits); }
};

struct ShortSegment {
    BatchEntry entry;
    int64_t first_place; // of the batch, in a partial sort's output

    PP_DEVICE int length() const { return entry.length(); }
    PP_DEVICE int64_t start(const Arrays &) const { return entry.start(); }

    PP_DEVICE Destination destination(const Arrays &arrays) const
    {
        if (!arrays.k)
            return arrays.destination_of(entry.start());
        return {first_place + entry.number() * arrays.k, arrays.k};
    }
};

// A warp's short segments.
struct Batch {
    BatchEntry *entries, *chosen; // in shared memory
    int64_t first_place;
    int rounds;
    uint64_t own_lengths; // bit k: this lane has one of k + 1 items

    // Calls visit in each team of Lanes threads, with the segments that are longer than Shorter and
    // no longer than Longest. A team that is left over gets an empty one.
    template <int Shorter, int Longest, int Lanes, class Visit>
    PP_DEVICE void for_class(Visit visit) const
    {
        if (!__any_sync(all_lanes, own_lengths << (64 - Longest) >> (64 - Longest + Shorter) != 0))
            return;

        int count = 0;
        __syncwarp();
#pragma unroll 1
        for (int round = 0; round < rounds; round++) {
            const BatchEntry entry = entries[round * warp_size + lane_id()];
            const bool belongs = entry.length() > Shorter && entry.length() <= Longest;
            const unsigned members = __ballot_sync(all_lanes, belongs);
            if (belongs)
                chosen[count + __popc(members & lanes_below(lane_id()))] = entry;
            count += __popc(members);
        }
        __syncwarp();
#pragma unroll 1
        for (int first = 0; first < count; first += warp_size / Lanes) {
            const int own = first + lane_id() / Lanes;
            visit(ShortSegment{own < count ? chosen[own] : BatchEntry{}, first_place});
        }
    }
};

// ---- The two methods. Each is a warp's shared memory. ----

template <class Items>
struct Networks {
    static constexpr int resident_blocks =
        Items::bare ? std::min(12, most_resident_threads / block_threads) : 8;

    alignas(16) uint32_t cells[warp_words<Items, 8, 8>(widest_value)];

    static PP_DEVICE Arrays specialise(const Arrays &arrays) { return Items::specialise(arrays); }

    template <int Shorter, int Lanes, int N>
    PP_DEVICE void sort_class(const Arrays &arrays, const Batch &batch)
    {
        static_assert(warp_words<Items, Lanes, N>(widest_value) * sizeof(uint32_t) <=
                      sizeof(cells));
        batch.for_class<Shorter, Lanes * N, Lanes>([&](ShortSegment segment) {
            sort_on_chip<Items, Team<Lanes>, N>(arrays, segment, cells);
        });
    }

    PP_DEVICE void run(const Arrays &arrays, const Batch &batch)
    {
        sort_class<0, 2, 2>(arrays, batch);
        sort_class<4, 4, 2>(arrays, batch);
        sort_class<8, 4, 4>(arrays, batch);
        sort_class<16, 4, 6>(arrays, batch);
        sort_class<24, 8, 4>(arrays, batch);
        sort_class<32, 8, 6>(arrays, batch);
        sort_class<48, 8, 8>(arrays, batch);
        static_assert(8 * 8 == longest_short_segment);
    }
};

template <class Rank>
union Selections {
    static constexpr int resident_blocks = 8, column_length = 16;

    Column<Rank, column_length> columns[warp_size];
    Networks<Items<Rank, false, false>> networks;

    static PP_DEVICE Arrays specialise(const Arrays &arrays) { return arrays; }

    template <int Shorter, int Longest, int Lanes>
    PP_DEVICE void select_class(const Arrays &arrays, const Batch &batch)
    {
        static_assert(Longest <= Lanes * column_length);
        batch.for_class<Shorter, Longest, Lanes>([&](ShortSegment segment) {
            QuadraticSelection<Rank, Lanes, column_length, ShortSegment>(
                arrays, segment, segment.start(arrays), columns[lane_id()])
                .write_first();
        });
    }

    PP_DEVICE void run(const Arrays &arrays, const Batch &batch)
    {
        // One or two lanes write parts of sectors, so they select only up to a quarter of a class.
        if (arrays.k <= 2) {
            select_class<0, 8, 1>(arrays, batch);
        } else {
            networks.template sort_class<0, 2, 2>(arrays, batch);
            networks.template sort_class<4, 4, 2>(arrays, batch);
        }
        if (arrays.k <= 4)
            select_class<8, 16, 2>(arrays, batch);
        else
            networks.template sort_class<8, 4, 4>(arrays, batch);
        select_class<16, 32, 2>(arrays, batch);
        select_class<32, longest_short_segment, 4>(arrays, batch);
    }
};

// ---- The kernel ----

// Keeps the short segments in `batch`, and returns this lane's lengths as Batch has them.
PP_DEVICE uint64_t take_batch(const Arrays &arrays, const Lists &lists, int64_t first, int rounds,
                              BatchEntry *batch)
{
    const Offsets &offsets = arrays.offsets;
    int64_t starts[most_rounds], ends[most_rounds];
    // With no branch between them, the loads are all in flight together. Valid offsets have no
    // sign.
    const auto load = [&](auto type) {
        const auto *const data = static_cast<const decltype(type) *>(offsets.data);
#pragma unroll
        for (int round = 0; round < most_rounds; round++) {
            const int64_t s =
                round < rounds ? first + round * warp_size + lane_id() : offsets.count;
            starts[round] = __ldg(data + min(s, offsets.count)) - offsets.base;
            ends[round] = __ldg(data + min(s + 1, offsets.count)) - offsets.base;
        }
    };
    offsets.is_wide() ? load(uint64_t()) : load(uint32_t());

    uint64_t present = 0;
    OnChipSegment listed[most_rounds];
    bool lists_any = false;
#pragma unroll
    for (int round = 0; round < most_rounds; round++) {
        const int64_t length = ends[round] - starts[round];
        const int number = round * warp_size + lane_id();
        const int64_t id = arrays.k ? first + number : starts[round];
        const bool is_short = length <= longest_short_segment;
        const bool is_kept = is_short && length > arrays.is_in_place;
        batch[number] = BatchEntry::at(starts[round], number, is_kept ? length : 0);
        if (is_kept)
            present |= uint64_t(1) << (length - 1);
        const bool is_large = length > lists.longest_on_chip;
        if (is_large)
            lists.add_large({id, length});
        listed[round] = OnChipSegment::at(id, is_short || is_large ? 0 : length);
        lists_any |= !is_short;
    }
    if (__any_sync(all_lanes, lists_any))
        lists.add(listed, 0);
    return present;
}

// Tiny segments keep too few loads in flight. Batches of longer ones would overflow L2.
PP_DEVICE void prefetch_batch(const Arrays &arrays, int64_t begin, int64_t end)
{
    constexpr int most_key_bytes = 4096;
    if ((end - begin) * arrays.key_size > most_key_bytes)
        return;
    prefetch_to_l2(static_cast<const char *>(arrays.in_keys) + begin * arrays.key_size,
                   (end - begin) * arrays.key_size);
    if (arrays.in_values)
        prefetch_to_l2(static_cast<const char *>(arrays.in_values) + begin * arrays.value_size,
                       (end - begin) * arrays.value_size);
}

template <class Method>
__global__ void __launch_bounds__(block_threads, Method::resident_blocks)
    short_segments_kernel(const Arrays given, const Lists lists, const ValidatedOffsets validation,
                          int rounds)
{
    struct WarpMemory {
        Method method;
        BatchEntry batch[most_rounds * warp_size], chosen[most_rounds * warp_size];
    };
    const Arrays arrays = Method::specialise(given);
    __shared__ WarpMemory memories[block_warps];
    WarpMemory &memory = memories[warp_id()];
    await_previous_kernel();
    if (!validation.passed_or_report())
        return;

    const int64_t first = (int64_t(blockIdx.x) * block_warps + warp_id()) * rounds * warp_size;
    const uint64_t present = take_batch(arrays, lists, first, rounds, memory.batch);
    if (lane_id() == 0 && first < validation.offsets.count)
        prefetch_batch(
            arrays, memory.batch[0].start(),
            validation.offsets[min(first + rounds * warp_size, validation.offsets.count)]);
    memory.method.run(arrays, {memory.batch, memory.chosen, first * arrays.k, rounds, present});
}

} // namespace

parprim_status sort_short_segments(const Sort &sort)
{
    const ValidatedOffsets &validation = sort.validated;
    // Smaller batches, until there are enough blocks to fill the GPU several times. Where most
    // items are in segments that are only listed here, it is enough to fill it once.
    const bool mostly_lists = sort.n > validation.offsets.count * longest_short_segment;
    const int64_t wanted_blocks = (mostly_lists ? 4 : 48) * sort.session.gpu->multiprocessors;
    const int rounds = std::clamp<int64_t>(
        validation.offsets.count / (wanted_blocks * block_threads), 1, most_rounds);
    const Grid grid = {ceil_div(validation.offsets.count, rounds * block_threads), block_threads,
                       Start::early};
    const auto run = [&](auto kernel) {
        return launch(sort.session, kernel, grid, sort.arrays, sort.lists, validation, rounds);
    };
    if (suits_quadratic_selection(sort.arrays, longest_short_segment)) {
        pp_note_method(sort.session.call, "quadratic selection");
        return with_held_key(sort.arrays, [&](auto rank) {
            return run(short_segments_kernel<Selections<decltype(rank)>>);
        });
    }
    return with_items(sort.arrays, [&](auto items) {
        return run(short_segments_kernel<Networks<decltype(items)>>);
    });
}

} // namespace pp
