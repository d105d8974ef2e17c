// Sorts a row whose items do not fit a word. Each is represented by a proxy: the leading bits of
// its key's distance from the row's least, then its position, which makes the sort stable. If those
// bits leave keys tied that differ, short runs are repaired in place, and long ones are sorted
// again on further bits.
#pragma once

#include "backend_cuda/sort/slots.cuh"

namespace pp
{

template <class Items, class Team, int N>
class ProxySort
{
    using Key = typename Items::Key;
    using Rank = typename KeyOrder<Key>::Rank;
    using Mask = std::conditional_t<(N > 32), uint64_t, uint32_t>;

    using Vector = typename Slots<Items, Team, N>::Vector;

    // Only the network is unrolled in full, so that the whole stays in the instruction cache.
    static constexpr int unrolled = N <= 8 ? N : 4;
    // A pass of repair costs about a quarter of sorting again, if every key is tied.
    static constexpr int most_repair_passes = 6;

  public:
    PP_DEVICE ProxySort(const Arrays &arrays, Row row, Slots<Items, Team, N> slots)
        : arrays(arrays), row(row), slots(slots), order(arrays.order<Key>()),
          keys(reinterpret_cast<Key *>(&slots.word(Team::size() * N))),
          position_bits(bit_length(uint32_t(max(row.length() - 1, 1))))
    {
    }

    PP_DEVICE void run()
    {
        load_keys();
        make_proxies();
        for (;;) {
            uint32_t own[N];
#pragma unroll
            for (int i = 0; i < N; i += Vector::size) {
                const Vector vector = slots.own_vector(i);
#pragma unroll
                for (int j = 0; j < Vector::size; j++)
                    own[i + j] = vector.words[j];
            }
            slots.sort(own);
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
    const Row row;
    const Slots<Items, Team, N> slots;
    const KeyOrder<Key> order;
    Key *const keys; // in shared memory, by position
    const int position_bits;
    Rank least;
    int unseen_bits; // low bits of the keys that no proxy has held

    PP_DEVICE uint32_t position(uint32_t proxy) const
    {
        return proxy & ((1u << position_bits) - 1);
    }
    PP_DEVICE Rank rank(uint32_t proxy) const
    {
        return order.rank(keys[position(proxy)]);
    }

    // Each thread reads back only the keys that it loaded.
    PP_DEVICE void load_keys() const
    {
        Key *const dst = keys + slots.first_striped();
        Team::sync();
        Items::with_stored_key(arrays, [&](auto type) {
            const auto *const src =
                arrays.keys_at<decltype(type)>(row.in_spare(), row.start() + slots.first_striped());
            slots.template for_striped<unrolled>(
                [&](int, int at) { start_copy(dst + at, src + at); });
        });
        prefetch_values();
        finish_copies();
    }

    PP_DEVICE void make_proxies()
    {
        const int first = slots.first_striped(), left = slots.length - first;
        order.with_rank([&](auto rank_of) {
            Rank greatest = 0;
            least = ~Rank(0);
            slots.template for_striped<unrolled>([&](int, int at) {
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
                slots.own_vector(i) = vector;
            }
        });
    }

    PP_DEVICE void prefetch_values() const
    {
        constexpr int stride = 64;
        const char *const values =
            arrays.values_at<char>(row.in_spare(), row.start() * arrays.value_size);
#pragma unroll 1
        for (int at = slots.rank * stride; at < slots.length * arrays.value_size;
             at += Team::size() * stride)
            asm volatile("prefetch.global.L2 [%0];" ::"l"(values + at));
    }

    // This thread's slots that have a next one in the row.
    PP_DEVICE Mask followed_slots() const
    {
        return (uint64_t(1) << min(max(slots.length - 1 - slots.first_own(), 0), N)) - 1;
    }

    // Bit i: this thread's slot i and the next agree in all the key bits seen so far.
    PP_DEVICE Mask find_ties(const uint32_t (&own)[N]) const
    {
        const uint32_t next = slots.word(min(slots.first_own() + N, Team::size() * N - 1));
        Mask ties = 0;
#pragma unroll
        for (int i = 0; i < N; i++)
            if ((own[i] ^ (i + 1 < N ? own[(i + 1) % N] : next)) < 1u << position_bits)
                ties |= Mask(1) << i;
        return ties & followed_slots();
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
                    uint32_t &a = slots.word(slots.first_own() + i);
                    uint32_t &b = slots.word(slots.first_own() + i + 1);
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

    // New proxies: the number of the tied run, as many further key bits as fit, and the position.
    PP_DEVICE void refine(Mask ties)
    {
        uint32_t last_run;
        uint32_t run = Team::exclusive_sum(uint32_t(__popcll(followed_slots() & ~ties)), last_run);
        const int new_bits = min(unseen_bits, 32 - position_bits - bit_length(last_run));
        unseen_bits -= new_bits;
        const int count = min(slots.length - slots.first_own(), N);
#pragma unroll 2
        for (int i = 0; i < count; i++) {
            uint32_t &proxy = slots.word(slots.first_own() + i);
            const uint32_t bits =
                uint32_t((rank(proxy) - least) >> unseen_bits) & ((1u << new_bits) - 1);
            proxy = (run << new_bits | bits) << position_bits | position(proxy);
            run += ~ties >> i & 1;
        }
    }

    // Writes the row of `items`, which are in shared memory by position, in sorted order.
    template <class T, class Held>
    PP_DEVICE void write_sorted(T *dst, const Held *items) const
    {
        slots.template for_striped<unrolled>(
            [&](int i, int at) { dst[at] = items[position(slots.striped_word(i))]; });
    }

    PP_DEVICE void store() const
    {
        const int64_t first = row.start() + slots.first_striped();
        Items::with_stored_key(arrays, [&](auto type) {
            write_sorted(arrays.keys_at<decltype(type)>(false, first), keys);
        });
        if (!arrays.value_size)
            return;

        with_width(arrays.value_size, [&](auto type) {
            using Value = decltype(type);
            Value *const values = reinterpret_cast<Value *>(keys);
            const Value *const src = arrays.values_at<Value>(row.in_spare(), first);
            Team::sync();
            slots.template for_striped<unrolled>(
                [&](int, int at) { start_copy(values + slots.first_striped() + at, src + at); });
            finish_copies();
            Team::sync();
            write_sorted(arrays.values_at<Value>(false, first), values);
        });
    }
};

} // namespace pp
