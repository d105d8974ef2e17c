// Sorts an on-chip segment whose items do not fit a word, by the abbreviated keys of database
// sorts.
//
// The network sorts words that pack a key prefix (the leading bits of the key's distance from the
// segment's least) above the key's index, which makes the sort stable. If the prefixes leave keys
// tied that differ, short runs are repaired in place, and long ones are sorted again on further
// bits.
#pragma once

#include "backend_cuda/sort/network/on_chip_layout.cuh"

namespace pp
{

template <class Items, class Team, int N, class Segment>
class PrefixSort
{
    using Key = typename Items::Key;
    using Rank = typename KeyOrder<Key>::Rank;
    using Mask = std::conditional_t<(N > 32), uint64_t, uint32_t>;

    using Vector = typename OnChipLayout<Items, Team, N>::Vector;

    // Only the network is unrolled in full, so that the whole stays in the instruction cache.
    static constexpr int unrolled = N <= 8 ? N : 4;
    // A pass of repair costs about a quarter of sorting again, if every key is tied.
    static constexpr int most_repair_passes = 6;

  public:
    PP_DEVICE PrefixSort(const Arrays &arrays, Segment segment, OnChipLayout<Items, Team, N> cells)
        : arrays(arrays), segment(segment), cells(cells), order(arrays.order<Key>()),
          keys(reinterpret_cast<Key *>(&cells.word(Team::size() * N))),
          position_bits(bit_length(uint32_t(max(segment.length() - 1, 1))))
    {
    }

    PP_DEVICE void run()
    {
        load_keys();
        pack_prefixes();
        for (;;) {
            uint32_t own[N];
#pragma unroll
            for (int i = 0; i < N; i += Vector::size) {
                const Vector vector = cells.own_vector(i);
#pragma unroll
                for (int j = 0; j < Vector::size; j++)
                    own[i + j] = vector.words[j];
            }
            cells.sort(own);
            if (!Team::any(unseen_bits))
                break;
            const Mask ties = find_ties(own);
            if (repair(ties))
                break;
            refine(ties);
        }
        store();
    }

  private:
    const Arrays &arrays;
    const Segment segment;
    const OnChipLayout<Items, Team, N> cells;
    const KeyOrder<Key> order;
    Key *const keys; // in shared memory, by position
    const int position_bits;
    Rank least;
    int unseen_bits; // low bits of the keys that no packed word has held

    PP_DEVICE int64_t start() const
    {
        return segment.start(arrays);
    }

    PP_DEVICE uint32_t position(uint32_t packed) const
    {
        return packed & ((1u << position_bits) - 1);
    }

    // Only keys that do not fit their words are read again, and halves always fit.
    PP_DEVICE Rank rank(uint32_t packed) const
    {
        return order.with_rank_unless_half(
            [&](auto rank_of) { return rank_of(keys[position(packed)]); });
    }

    // Each thread reads back only the keys that it loaded.
    PP_DEVICE void load_keys() const
    {
        Key *const dst = keys + cells.first_striped();
        Team::sync();
        with_stored<Key>(arrays.key_size, [&](auto type) {
            const auto *const src = static_cast<const decltype(type) *>(arrays.in_keys) +
                                    (start() + cells.first_striped());
            cells.template for_striped<unrolled>(
                [&](int, int at) { start_copy(dst + at, src + at); });
        });
        if (Items::plain || arrays.in_values)
            prefetch_values();
        finish_copies();
    }

    PP_DEVICE void pack_prefixes()
    {
        const int first = cells.first_striped(), left = cells.length - first;
        order.with_rank([&](auto rank_of) {
            Rank greatest = 0;
            least = ~Rank(0);
            cells.template for_striped<unrolled>([&](int, int at) {
                const Rank rank = rank_of(keys[first + at]);
                least = min(least, rank), greatest = max(greatest, rank);
            });
            Team::join_ranges(least, greatest);
            unseen_bits = max(bit_length(Rank(greatest - least)) + position_bits - 32, 0);

#pragma unroll(N <= 8 ? N : 1)
            for (int i = 0; i < N; i += Vector::size) {
                Vector vector;
#pragma unroll
                for (int j = 0; j < Vector::size; j++) {
                    const int at = (i + j) * Team::lanes;
                    const uint32_t leading =
                        (rank_of(at < left ? keys[first + at] : 0) - least) >> unseen_bits;
                    vector.words[j] = at < left ? (leading << position_bits) + first + at : filler;
                }
                cells.own_vector(i) = vector;
            }
        });
    }

    PP_DEVICE void prefetch_values() const
    {
        constexpr int stride = 64;
        const char *const values =
            static_cast<const char *>(arrays.in_values) + start() * arrays.value_size;
#pragma unroll 1
        for (int at = cells.rank * stride; at < cells.length * arrays.value_size;
             at += Team::size() * stride)
            asm volatile("prefetch.global.L2 [%0];" ::"l"(values + at));
    }

    // This thread's cells that have a next one in the segment.
    PP_DEVICE Mask followed_cells() const
    {
        return (uint64_t(1) << min(max(cells.length - 1 - cells.first_own(), 0), N)) - 1;
    }

    // Bit i: this thread's cell i and the next agree in all the key bits seen so far.
    PP_DEVICE Mask find_ties(const uint32_t (&own)[N]) const
    {
        const uint32_t next = cells.word(min(cells.first_own() + N, Team::size() * N - 1));
        Mask ties = 0;
#pragma unroll
        for (int i = 0; i < N; i++)
            if ((own[i] ^ (i + 1 < N ? own[(i + 1) % N] : next)) < 1u << position_bits)
                ties |= Mask(1) << i;
        return ties & followed_cells();
    }

    // Odd-even transposition within the tied runs. False if it gives up.
    PP_DEVICE bool repair(Mask ties) const
    {
        if (!Team::any(ties != 0))
            return true;
        const Mask threes = ties & ties >> 1 & ties >> 2;
        const bool has_long_run = threes & threes >> 3;
#pragma unroll 1
        for (int pass = 0; pass < most_repair_passes; pass++) {
            bool swapped = false;
#pragma unroll 1
            for (int parity = 0; parity < 2; parity++) {
                for (Mask left = ties & Mask(0x5555555555555555) << parity; left;) {
                    const int i = bit_length(left) - 1;
                    left ^= Mask(1) << i;
                    uint32_t &a = cells.word(cells.first_own() + i);
                    uint32_t &b = cells.word(cells.first_own() + i + 1);
                    const uint32_t first = a, second = b;
                    if (rank(first) > rank(second))
                        a = second, b = first, swapped = true;
                }
                Team::sync();
            }
            if (!Team::any(swapped))
                return true;
            if (Team::any(swapped && has_long_run))
                break;
        }
        return false;
    }

    // New packed words: the number of the tied run, as many further key bits as fit, and the
    // position.
    PP_DEVICE void refine(Mask ties)
    {
        uint32_t last_run;
        uint32_t run = Team::exclusive_sum(uint32_t(__popcll(followed_cells() & ~ties)), last_run);
        const int new_bits = min(unseen_bits, 32 - position_bits - bit_length(last_run));
        unseen_bits -= new_bits;
        const int count = min(cells.length - cells.first_own(), N);
#pragma unroll 2
        for (int i = 0; i < count; i++) {
            uint32_t &packed = cells.word(cells.first_own() + i);
            const uint32_t bits =
                uint32_t((rank(packed) - least) >> unseen_bits) & ((1u << new_bits) - 1);
            packed = (run << new_bits | bits) << position_bits | position(packed);
            run += ~ties >> i & 1;
        }
    }

    // Writes item_at(position) for the wanted cells, in sorted order.
    template <class T, class ItemAt>
    PP_DEVICE void write_sorted(void *out, ItemAt item_at) const
    {
        const Destination to = segment.destination(arrays);
        T *const dst = static_cast<T *>(out) + (to.start + cells.first_striped());
        cells.template for_first_striped<unrolled>(to.wanted_of(cells.length), [&](int i, int at) {
            dst[at] = item_at(position(cells.striped_word(i)));
        });
    }

    PP_DEVICE void store() const
    {
        if (Items::plain || arrays.out_keys)
            with_stored<Key>(arrays.key_size, [&](auto type) {
                write_sorted<decltype(type)>(arrays.out_keys, [&](int at) { return keys[at]; });
            });
        if (!arrays.value_size)
            return;

        with_width(arrays.value_size, [&](auto type) {
            using Value = decltype(type);
            if (!Items::plain && sizeof(Value) >= 4 && !arrays.in_values) {
                const Value first = arrays.index_base + start();
                return write_sorted<Value>(arrays.out_values, [&](int at) { return first + at; });
            }
            Value *const values = reinterpret_cast<Value *>(keys);
            const Value *const src =
                static_cast<const Value *>(arrays.in_values) + (start() + cells.first_striped());
            Team::sync();
            cells.template for_striped<unrolled>(
                [&](int, int at) { start_copy(values + cells.first_striped() + at, src + at); });
            finish_copies();
            Team::sync();
            write_sorted<Value>(arrays.out_values, [&](int at) { return values[at]; });
        });
    }
};

} // namespace pp
