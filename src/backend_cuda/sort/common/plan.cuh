// What the kernels of a sort share: the arrays and the lists of work.
//
// An on-chip segment fits on one multiprocessor, and is either the caller's segment or a bucket of
// the sample sort. A large segment does not fit. All lists are made and read on the device.
#pragma once

#include "backend_cuda/common/validate_offsets.cuh"
#include "backend_cuda/device/key_order.cuh"
#include "backend_cuda/sort/common/read_places.cuh"

namespace pp
{

// Where some sorted items go in the output, and how many of them are wanted there.
struct Destination {
    int64_t start, room;

    PP_DEVICE Destination after(int64_t items) const { return {start + items, room - items}; }
    PP_DEVICE int wanted_of(int length) const { return min(room, int64_t(length)); }
};

// Items come from the input, may pass through two work arrays, and end in the output. Work array 0
// is the output itself where that has room for all items, and work array 1 is the spare.
struct Arrays {
    // Without `in_values`, any values are the keys' positions, counted from `index_base`.
    const void *in_keys, *in_values;
    void *out_keys, *out_values; // `out_keys` is null if nobody wants them
    // Unless this is 0, the sort is partial: only the first k items of segment s go out, at s * k.
    int64_t k;
    int index_base;
    int value_size, key_size; // value_size is 0, 1, 2, 4 or 8
    bool is_in_place;         // so items that are in order need not be written
    bool is_float;            // F32 or F64
    uint16_t half_infinity;   // 0 unless the keys are halves
    uint64_t flip;
    Offsets offsets;
    ReadPlaces read_places;
    void *keys[2], *values[2];

    void set_order(pp_sort_order order)
    {
        key_size = pp_type_size(order.key_type);
        is_float = pp_is_float(order.key_type) && !pp_is_half(order.key_type);
        half_infinity = pp_half_infinity(order.key_type);
        flip = pp_rank_flip(order.key_type, order.descending);
    }

    template <class Key>
    PP_HOST_DEVICE KeyOrder<Key> order() const
    {
        return {typename KeyOrder<Key>::Rank(flip), is_float, half_infinity};
    }

    // Selects rather than indexes, which would move the struct to local memory.
    template <class Key>
    PP_DEVICE Key *keys_at(bool spare, int64_t start) const
    {
        return static_cast<Key *>(spare ? keys[1] : keys[0]) + start;
    }

    template <class Value>
    PP_DEVICE Value *values_at(bool spare, int64_t start) const
    {
        return static_cast<Value *>(spare ? values[1] : values[0]) + start;
    }

    // Keys of 32 bits with no values need no index: they are the words that a network sorts.
    PP_HOST_DEVICE bool keys_are_words() const { return key_size == 4 && !value_size; }

    // Lists know a caller's segment by an id: its start or, in a partial sort, its number.
    PP_DEVICE int64_t start_of(int64_t id) const { return k && offsets.data ? offsets[id] : id; }

    PP_DEVICE Destination destination_of(int64_t id) const
    {
        return k ? Destination{id * k, k} : Destination{id, INT64_MAX};
    }

    // Writes the input's item at `position`, whose key is at hand, to a place in the output.
    PP_DEVICE void write_item(int64_t place, int64_t position, uint64_t key) const
    {
        if (out_keys)
            store_bits(out_keys, key_size, place, key);
        if (value_size)
            store_bits(out_values, value_size, place,
                       in_values ? load_bits(in_values, value_size, position)
                                 : position + index_base);
    }
};

// Items of under 4 bytes are held on chip as 32 bits.
template <class Stored>
using Held = std::conditional_t<sizeof(Stored) == 8, uint64_t, uint32_t>;

// Calls visit with a value of the type that an item of this size, held as a Word, has in memory.
template <class Word, class Visit>
PP_DEVICE void with_stored(int size, Visit visit)
{
    if constexpr (sizeof(Word) == 4) {
        if (size < 4)
            return size == 1 ? visit(uint8_t()) : visit(uint16_t());
    }
    visit(Word());
}

// Calls visit with a value of the type that holds a key, or its rank, on chip.
template <class Visit>
auto with_held_key(const Arrays &arrays, Visit visit)
{
    return arrays.key_size == 8 ? visit(uint64_t()) : visit(uint32_t());
}

// The block's dynamic shared memory.
template <class T>
PP_DEVICE T &shared_as()
{
    extern __shared__ uint4 shared[];
    return reinterpret_cast<T &>(*shared);
}

// An entry of a list: one of the caller's segments, or a piece of a bucket.
struct OnChipSegment {
    static constexpr int piece_bits = 22;
    uint64_t bits;

    static PP_HOST_DEVICE OnChipSegment at(int64_t id, int length)
    {
        return {uint64_t(id) << 16 | length};
    }

    static PP_DEVICE OnChipSegment of_bucket(uint64_t bucket, int piece, int length)
    {
        return {at(bucket << piece_bits | piece, length).bits | 1 << 15};
    }

    PP_DEVICE int length() const { return bits & 0x7fff; }
    PP_DEVICE bool is_bucket() const { return bits >> 15 & 1; }
    PP_DEVICE int64_t id() const { return bits >> 16; }
    PP_DEVICE uint32_t bucket() const { return id() >> piece_bits; }
    PP_DEVICE int piece() const { return id() & ((1 << piece_bits) - 1); }

    // Of one of the caller's segments.
    PP_DEVICE int64_t start(const Arrays &arrays) const { return arrays.start_of(id()); }
    PP_DEVICE Destination destination(const Arrays &arrays) const
    {
        return arrays.destination_of(id());
    }
};

struct LargeSegment {
    int64_t id, length;
};

// Segments up to this length are sorted where they are found, with no list.
constexpr int longest_short_segment = 64;
// List 0 has segments for eight lanes each, and list k those for blocks of 2^k warps. Their limits
// are a little over powers of two, since segments of those lengths are common.
constexpr int on_chip_lists = 5, subwarp_lanes = 8;
constexpr int network_items_per_thread = 36, block_items_per_thread = 18;

PP_HOST_DEVICE constexpr int threads_for_list(int list)
{
    return warp_size << list;
}

PP_HOST_DEVICE constexpr int longest_in_list(int list)
{
    return list ? threads_for_list(list) * block_items_per_thread
                : subwarp_lanes * network_items_per_thread;
}

constexpr int most_block_threads = threads_for_list(on_chip_lists - 1);

// Level 0 of the sample sort is the last that a segment goes through.
constexpr int most_levels = 4;

// The methods that kernels choose for themselves. They are recorded only for the log.
enum Method { by_interpolation, by_radix, by_merging, equality_bucket, oversized_bucket, methods };

PP_DEVICE void record(unsigned *log, Method method)
{
    if (log)
        atomicOr(log, 1u << method);
}

// They start zeroed.
struct alignas(16) Counters {
    unsigned long long segments[on_chip_lists], oversized_buckets;
    unsigned has_unequal_keys, compared_blocks, picking_blocks;
    struct Level {
        unsigned long long large_segments, buckets, tiles, table_entries;
    } levels[most_levels];
};

struct Lists {
    Counters *counters;
    OnChipSegment *segments[on_chip_lists];
    // The caller's large segments, by the first level that they need.
    LargeSegment *large_segments[most_levels];
    int64_t longest_for_level[most_levels];
    int longest_on_chip;

    // For whole warps. Adds each segment to the first list from `first_list` on that can hold it. A
    // length of 0 adds nothing. All warps queue for the same counters, so each takes room only
    // once.
    template <int N>
    PP_DEVICE void add(const OnChipSegment (&added)[N], int first_list) const
    {
        int shorter = 0;
#pragma unroll
        for (int list = 0; list < on_chip_lists; list++) {
            if (list < first_list)
                continue;
            unsigned adders[N], count = 0;
#pragma unroll
            for (int i = 0; i < N; i++) {
                const int length = added[i].length();
                adders[i] =
                    __ballot_sync(all_lanes, length > shorter && length <= longest_in_list(list));
                count += __popc(adders[i]);
            }
            shorter = longest_in_list(list);
            if (!count)
                continue;
            uint64_t first = 0;
            if (lane_id() == 0)
                first = atomicAdd(&counters->segments[list], count);
            first = __shfl_sync(all_lanes, first, 0);
#pragma unroll
            for (int i = 0; i < N; first += __popc(adders[i++]))
                if (adders[i] >> lane_id() & 1)
                    segments[list][first + __popc(adders[i] & lanes_below(lane_id()))] = added[i];
        }
    }

    // Adds one of the caller's segments that does not fit on chip.
    PP_DEVICE void add_large(LargeSegment segment) const
    {
#pragma unroll
        for (int level = 0; level < most_levels; level++)
            if (segment.length <= longest_for_level[level]) {
                large_segments[level][atomicAdd(&counters->levels[level].large_segments, 1)] =
                    segment;
                return;
            }
    }
};

// A sort as the host launches it.
struct Sort {
    Session &session;
    Arrays arrays;
    int64_t n;
    int last_list;  // the last for which this GPU has the shared memory
    int first_list; // the first that goes to block/, and so takes buckets
    Lists lists;
    int64_t most_segments[on_chip_lists];
    unsigned *log;              // null, or a bit for each Method that ran
    ValidatedOffsets validated; // once that has been launched. A flat array has no offsets
    void *spare_values;         // null, or room that the sort need not take itself
    const Picks *picks;         // null, or for the last launch of a flat sort of bare keys

    // A multiprocessor divides its memory anew only once it is idle. So a kernel that starts early
    // keeps the smaller shared memory of the one before, and its last blocks take a second wave.
    Start start_of_list_0() const
    {
        constexpr int64_t least_worth_waiting = 4 << 20;
        return n < least_worth_waiting ? Start::early : Start::in_order;
    }

    void arrange_work_arrays(Layout &layout)
    {
        const size_t key_bytes = n * arrays.key_size, value_bytes = n * arrays.value_size;
        const bool is_partial = arrays.k;
        arrays.keys[0] =
            is_partial || !arrays.out_keys ? layout.add<char>(key_bytes) : arrays.out_keys;
        arrays.values[0] = is_partial ? layout.add<char>(value_bytes) : arrays.out_values;
        arrays.keys[1] = layout.add<char>(key_bytes);
        arrays.values[1] = spare_values ? spare_values : layout.add<char>(value_bytes);
    }
};

// Sorts the short segments, and lists the others.
parprim_status sort_short_segments(const Sort &sort);
// Sorts list 0.
parprim_status sort_subwarp_segments(const Sort &sort);
// Whether a partial sort's k is so small that it pays to select from the short segments, from list
// 0 or from list 1. `longest` tells which.
bool suits_quadratic_selection(const Arrays &arrays, int longest);
parprim_status select_from_segments(const Sort &sort, int list);
// Where the keys are words: sorts a list, right after list 0, or a whole array that fits on chip.
parprim_status sort_word_segments(const Sort &sort, int list);
parprim_status sort_words_in_one_block(const Sort &sort);

} // namespace pp
