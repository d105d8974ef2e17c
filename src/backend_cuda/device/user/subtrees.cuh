// The scan of a user's operator across lanes and across tiles, in the order of docs/guarantees.md.
//
// Within a warp it is Brent and Kung's scan. Across tiles it is a look-back (Merrill and Garland,
// 2016) without inclusive prefixes, whose order would depend on timing. A tile's number is written
// in base 32, and for each digit a warp reads the totals of the earlier siblings at that level. So
// a chain of waits is no longer than the number of digits.
//
// An item that starts a segment or lies in none is a head. Nothing is combined into a total that
// has one, so the operator never sees an item that was not loaded.
#pragma once

#include "backend_cuda/device/look_back.cuh"

namespace pp
{

template <class Op, class T>
PP_DEVICE Total<T> join(const Total<T> &left, const Total<T> &right)
{
    if (right.has_head)
        return right;
    return {Op::combine(left.value, right.value), left.has_head};
}

// For whole warps: the value of another lane.
template <class T>
PP_DEVICE T value_of_lane(const T &value, int lane)
{
    unsigned words[ceil_div(sizeof(T), 4)] = {};
    memcpy(words, &value, sizeof(T));
#pragma unroll
    for (unsigned &word : words)
        word = __shfl_sync(all_lanes, word, lane);
    T result;
    memcpy(&result, words, sizeof(T));
    return result;
}

// For whole warps: leaves in each of the first `Lanes` lanes the largest subtree that ends there.
template <class Op, int Lanes, class T>
PP_DEVICE void sweep_lanes_up(Total<T> &own)
{
    const unsigned heads = __ballot_sync(all_lanes, own.has_head);
#pragma unroll 1
    for (int distance = 1; distance < Lanes; distance *= 2) {
        const T left = value_of_lane(own.value, (lane_id() - distance) & (warp_size - 1));
        if (((lane_id() + 1) & (2 * distance - 1)) == 0) {
            const unsigned lefts = heads >> (lane_id() + 1 - 2 * distance) & lanes_below(distance);
            own = join<Op>(Total<T>{left, lefts != 0}, own);
        }
    }
}

// For whole warps: turns those subtrees into inclusive prefixes, given the prefixes at both ends.
template <class Op, int Lanes, class T>
PP_DEVICE void sweep_lanes_down(Total<T> &own, const T &before, const T &after)
{
    if (lane_id() == Lanes - 1)
        own.value = after;
#pragma unroll 1
    for (int distance = Lanes / 2; distance; distance /= 2) {
        T left = value_of_lane(own.value, (lane_id() - distance) & (warp_size - 1));
        if (lane_id() < distance)
            left = before;
        if (((lane_id() + 1) & (2 * distance - 1)) == distance && lane_id() < Lanes &&
            !own.has_head)
            own.value = Op::combine(left, own.value);
    }
}

// The totals of tiles, then those of whole sets of 32 tiles, and so on. All start as zeros.
struct TreeStates {
    static constexpr int digit_bits = 5, most_levels = 7;

    TaggedValue *first; // null for a single tile
    int64_t tiles;

    static PP_HOST_DEVICE int words_of(size_t item_size) { return ceil_div(item_size, 8); }

    PP_HOST_DEVICE int64_t states_before(int level) const
    {
        int64_t count = 0;
        while (level--)
            count += tiles >> (digit_bits * level);
        return count;
    }

    // For one thread.
    template <class T>
    PP_DEVICE void put(int level, int64_t index, const Total<T> &total) const
    {
        uint64_t words[ceil_div(sizeof(T), 8)] = {};
        memcpy(words, &total.value, sizeof(T));
        TaggedValue *const state = first + (states_before(level) + index) * words_of(sizeof(T));
#pragma unroll
        for (int w = 0; w < sizeof words / 8; w++)
            publish(state + w, words[w], total.has_head ? state_inclusive : state_partial);
    }

    template <class T>
    PP_DEVICE Total<T> await(int level, int64_t index) const
    {
        uint64_t words[ceil_div(sizeof(T), 8)];
        const TaggedValue *const state =
            first + (states_before(level) + index) * words_of(sizeof(T));
        for (;; __nanosleep(poll_pause_ns)) {
            unsigned tag = ~0u;
#pragma unroll
            for (int w = 0; w < sizeof words / 8; w++)
                tag = min(tag, peek(state + w, words[w]));
            if (tag != state_pending) {
                Total<T> total;
                memcpy(&total.value, words, sizeof(T));
                total.has_head = tag == state_inclusive;
                return total;
            }
        }
    }
};

// In shared memory: the subtrees before a tile, one for each binary digit 1 of its number.
template <class Op, class T = typename Op::Item>
struct EarlierSubtrees {
    static constexpr int digit_bits = TreeStates::digit_bits;

    // As an array of totals, padding would take a highly aligned type past 48 KiB.
    T values[32];
    bool have_heads[32];

    PP_DEVICE Total<T> by_bit(int bit) const { return {values[bit], have_heads[bit]}; }

    // For all warps of the block, of which the first has the tile's total. It publishes that, and
    // the total of each set that ends with the tile.
    PP_DEVICE void look_back(const TreeStates &states, unsigned tile, Total<T> total)
    {
        const bool publishes = warp_id() == 0;
        if (!states.first)
            return;
#pragma unroll 1
        for (int level = warp_id(); level < TreeStates::most_levels; level++) {
            const unsigned index = tile >> (digit_bits * level);
            const int digit = index % warp_size;
            const bool ends_set = publishes && digit == warp_size - 1;
            if (publishes && lane_id() == 0)
                states.put(level, index, total);
            const bool keeps = level == warp_id();
            if (!ends_set && !(keeps && digit))
                return;

            total.has_head |= lane_id() > digit || !publishes;
            if (lane_id() < digit)
                total = states.await<T>(level, index - digit + lane_id());
            __syncwarp();
            sweep_lanes_up<Op, warp_size>(total);
            const int bit = __ffs(lane_id() + 1) - 1;
            if (keeps && digit >> bit << bit == lane_id() + 1) {
                values[digit_bits * level + bit] = total.value;
                have_heads[digit_bits * level + bit] = total.has_head;
            }
            if (!ends_set)
                return;
            total = {value_of_lane(total.value, digit),
                     bool(__shfl_sync(all_lanes, total.has_head, digit))};
        }
    }

    // Turns the prefix of the whole array into that of the tile, and the tile's total into the
    // prefix of the next. The digits that end the tile's number merge into one subtree of the
    // next's.
    PP_DEVICE void find_prefixes(unsigned tile, Total<T> &before, Total<T> &after) const
    {
        const unsigned merged = tile & ~(tile + 1);
#pragma unroll 1
        for (int bit = 0; merged >> bit; bit++)
            after = join<Op>(by_bit(bit), after);
        const auto append_subtrees = [&](unsigned bits) {
#pragma unroll 1
            for (int bit; bits; bits ^= 1u << bit)
                before = join<Op>(before, by_bit(bit = 31 - __clz(bits)));
        };
        append_subtrees(tile ^ merged);
        after = join<Op>(before, after);
        append_subtrees(merged);
    }
};

} // namespace pp
