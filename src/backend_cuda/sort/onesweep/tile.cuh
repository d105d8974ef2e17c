// A tile of a radix sort: loaded into registers, and grouped by one digit in shared memory.
//
// Each warp holds a stretch of the tile, striped over its lanes. The warps count their digits
// first, so that each key can then claim its cell and go straight there. Values take the same
// cells once the keys have left.
#pragma once

#include "backend_cuda/sort/onesweep/onesweep.cuh"

namespace pp
{

struct NoValue {
};

// In registers a key has 32 bits and a value is a HeldValue, whatever their sizes in memory.
template <class Value, int Threads, int Items>
struct OnesweepShape {
    using HeldValue = Value;
    static constexpr bool has_values = !std::is_same_v<HeldValue, NoValue>;
    static constexpr int threads = Threads, items = Items, length = threads * items;
    static constexpr int resident_blocks = 1024 / threads, warps = threads / warp_size;
    // Of the windows in which warps write: all but one of a sector's items.
    static constexpr int overlap = 7, step = warp_size - overlap;
    static constexpr int windows = ceil_div(length + overlap, step *warps);

    struct Memory {
        uint32_t next_cells[threads / warp_size][bucket_count]; // counts, at first
        uint32_t offsets[bucket_count]; // from a cell to its place in the array
        uint32_t warp_totals[bucket_count / warp_size];
        union {
            uint32_t keys[length];
            HeldValue values[length];
        };
    };

    static PP_DEVICE Memory &shared() { return shared_as<Memory>(); }
};

// Unsigned numbers that share registers. Each is set once, in order.
template <int Count, int Bits>
class Packed
{
  public:
    PP_DEVICE void set(int i, uint32_t number)
    {
        words[i / in_word] =
            opaque(i % in_word ? words[i / in_word] + (number << i % in_word * Bits) : number);
    }

    PP_DEVICE uint32_t operator[](int i) const
    {
        return words[i / in_word] >> i % in_word * Bits & ((1u << Bits) - 1);
    }

  private:
    static constexpr int in_word = 32 / Bits;
    uint32_t words[ceil_div(Count, in_word)];
};

template <class Shape, class RankOf, bool Full>
class OnesweepTile
{
    static constexpr int threads = Shape::threads, items = Shape::items;

  public:
    // A short tile is spread over all warps.
    PP_DEVICE OnesweepTile(RankOf rank_of, int count)
        : rank_of(rank_of), count(Full ? Shape::length : count),
          rounds(Full ? items : ceil_div(count, threads))
    {
    }

    template <class Visit>
    static PP_DEVICE void with_stored_key(int size, Visit visit)
    {
        with_stored<uint32_t>(RankOf::is_float ? 4 : size, visit);
    }

    // Calls visit(i, position in the tile) for this thread's items.
    template <class Visit>
    PP_DEVICE void for_own(Visit visit) const
    {
        const int start = first(),
                  left = Full ? items * warp_size : min(count - start, rounds * warp_size);
#pragma unroll
        for (int i = 0; i < items; i++)
            if (i * warp_size < left)
                visit(i, start + i * warp_size);
    }

    // Writes the grouped tile: item_at(i, cell, bucket) gives a cell's item and sets its bucket.
    // If the output `IsCut`, no place from `room` on is written.
    //
    // A write of part of a sector costs several whole ones. So the warps' windows overlap, and each
    // writes the sectors that start in its first `step` cells.
    template <bool IsCut, class T, class ItemAt>
    PP_DEVICE void write(T *dst, bool is_wanted, uint32_t room, ItemAt item_at) const
    {
        const int first_cell = opaque(warp_id() * Shape::step + lane_id() - Shape::overlap);
        const uint32_t phase = uintptr_t(dst) / sizeof(T);
#pragma unroll
        for (int i = 0; i < Shape::windows; i++) {
            const int cell = first_cell + i * Shape::step * Shape::warps;
            const bool is_inner =
                Full && i > 0 && (i + 1) * Shape::step * Shape::warps <= Shape::length;
            if (!is_inner && i > 0 && cell >= count)
                break;
            const bool exists = is_inner || unsigned(cell) < count;
            uint32_t bucket;
            const T item = item_at(i, exists ? cell : 0, bucket);
            const uint32_t place = Shape::shared().offsets[bucket] + cell;
            if (exists && is_wanted && (!IsCut || place < room) &&
                lane_id() - (place + phase) % (Shape::overlap + 1) < Shape::step)
                dst[place] = item;
        }
    }

    // A key of 16 bits is held above the bits that are sorted, which for a half are its rank. So
    // halves run the code of integers.
    template <class Key>
    PP_DEVICE void load_keys(const Key *src, uint32_t half_infinity)
    {
        for_own([&](int i, int at) { keys[i] = src[at]; });
        if constexpr (sizeof(Key) == 2)
            for_own([&](int i, int) {
                keys[i] = keys[i] << 16 |
                          (half_infinity ? pp_half_rank(keys[i], half_infinity) : keys[i]);
            });
    }

    template <class Key>
    static PP_DEVICE Key stored_key(uint32_t held)
    {
        return sizeof(Key) == 2 ? held >> 16 : held;
    }

    PP_DEVICE unsigned digit_of(uint32_t key, int digit) const
    {
        return __byte_perm(rank_of(key), 0, 0x4440 + digit);
    }

    // Thread b calls announce with bucket b's count, and gets the bucket's first cell.
    template <class Announce>
    PP_DEVICE uint32_t group_keys(int digit, Announce announce)
    {
        count_digits(digit);
        const uint32_t start = lay_out(announce);
        // Else every digit is kept from the count, and spilled.
        claim_cells(opaque(digit));
        return start;
    }

    // Where the value of key i belongs, once the keys are grouped.
    PP_DEVICE auto &value_cell(int i) const
    {
        return Shape::shared().values[cells[i]];
    }

    uint32_t keys[items];

  private:
    const RankOf rank_of;
    const int count, rounds;
    Packed<items, 16> cells;

    PP_DEVICE int first() const
    {
        return opaque(warp_id() * rounds * warp_size + lane_id());
    }

    PP_DEVICE void count_digits(int digit) const
    {
        uint32_t *const counts = Shape::shared().next_cells[warp_id()];
        for (int i = 0; i < bucket_count; i += 4 * warp_size)
            reinterpret_cast<uint4 *>(counts + i)[lane_id()] = {};
        __syncwarp();
        for_own([&](int i, int) { atomicAdd(&counts[digit_of(keys[i], digit)], 1); });
        __syncthreads();
    }

    template <class Announce>
    static PP_DEVICE uint32_t lay_out(Announce announce)
    {
        auto &shared = Shape::shared();
        const int bucket = threadIdx.x;
        uint32_t start = 0;
        if (bucket < bucket_count) {
            uint32_t total = 0;
#pragma unroll
            for (const auto &counts : shared.next_cells)
                total += counts[bucket];
            announce(total);
            start = inclusive_sum_in_lanes<warp_size>(total);
            if (lane_id() == warp_size - 1)
                shared.warp_totals[warp_id()] = start;
            start -= total;
        }
        __syncthreads();
        if (bucket < bucket_count) {
#pragma unroll
            for (int warp = 0; warp < bucket_count / warp_size - 1; warp++)
                start += warp < warp_id() ? shared.warp_totals[warp] : 0;
            uint32_t next = start;
#pragma unroll
            for (auto &counts : shared.next_cells) {
                const uint32_t count = counts[bucket];
                counts[bucket] = next;
                next += count;
            }
        }
        __syncthreads();
        return start;
    }

    // By votes, which keep the order of the keys in a bucket.
    PP_DEVICE void claim_cells(int digit)
    {
        const unsigned earlier = opaque(lanes_below(lane_id())), later = opaque(~earlier << 1);
        const int left = Full ? Shape::length : count - first();
#pragma unroll
        for (int i = 0; i < items; i++) {
            if (!Full && i >= opaque(rounds))
                break;
            const bool exists = Full || i * warp_size < opaque(left);
            const unsigned bucket = exists ? digit_of(keys[i], digit) : 0;
            const unsigned peers =
                peers_of(bucket, Full ? all_lanes : __ballot_sync(all_lanes, exists));
            uint32_t &next_cell = Shape::shared().next_cells[warp_id()][bucket];
            const uint32_t cell = next_cell + __popc(peers & earlier);
            __syncwarp();
            if (exists && !(peers & later))
                next_cell = cell + 1;
            __syncwarp();
            if (exists)
                Shape::shared().keys[cell] = keys[i];
            if constexpr (Shape::has_values)
                cells.set(i, cell);
        }
    }
};

} // namespace pp
