// Moves a stretch of a giant to its buckets, a tile at a time. A tile is grouped by bucket in
// shared memory first, so that neighbouring lanes write neighbouring addresses.
#pragma once

#include "backend_cuda/sort/buckets.cuh"

namespace pp {

#ifndef PT
#define PT 512
#endif
#ifndef PB
#define PB 2
#endif
#ifndef PI
#define PI 16
#endif
#ifndef PW
#define PW 12
#endif
#ifndef PF
#define PF 64
#endif
constexpr int partition_threads = PT, partition_warps = partition_threads / warp_size;
constexpr int resident_partition_blocks = PB;

struct NoValue {
};

template <class Key, class Value>
struct Scatter {
    static constexpr bool has_values = !std::is_same_v<Value, NoValue>;
    // Registers bound it; wide items also have to fit the 64 KiB of the smallest GPUs.
    static constexpr int items = sizeof(Key) == 8 || sizeof(Value) == 8 ? PW : PI;
    static constexpr int tile_items = items * partition_threads;

    struct Memory {
        union {
            Key keys[tile_items];
            Value values[tile_items];
        };
        // For each bucket: first a count, then where its items start in the tile.
        uint16_t by_warp[partition_warps][bucket_count];
        uint32_t by_block[bucket_count];
        int64_t destinations[bucket_count]; // less the bucket's start in the tile
        uint32_t warp_totals[bucket_count / warp_size];
    };

    Memory &memory;
    const Buckets<Key> buckets;
    const Key *src_keys;
    const Value *src_values;
    Key *const dst_keys;
    Value *const dst_values;
    int64_t cursor; // thread b: where bucket b's next item goes

    // For all threads of the block.
    template <class RankOf>
    PP_DEVICE void run(RankOf rank_of, int64_t length)
    {
        for (; length >= tile_items; length -= tile_items) {
            prefetch_next(src_keys, length);
            if constexpr (has_values)
                prefetch_next(src_values - tile_items, tile_items + tile_items);
            move_tile<true>(rank_of, tile_items);
            src_keys += tile_items;
            src_values += tile_items;
        }
        if (length)
            move_tile<false>(rank_of, length);
    }

  private:
    static PP_DEVICE int source_slot(int i) { return (warp_id() * items + i) * warp_size + lane_id(); }

    template <class T>
    static PP_DEVICE void prefetch_next(const T *tile, int64_t length)
    {
#if PF
        constexpr int stride = PF / sizeof(T);
#pragma unroll
        for (int at = tile_items + threadIdx.x * stride; at < 2 * tile_items;
             at += partition_threads * stride)
            if (at < length)
                prefetch_to_l2(tile + at);
#endif
    }

    // The lanes whose bucket is this one's.
    static PP_DEVICE unsigned peers_of(unsigned bucket)
    {
        unsigned peers = all_lanes;
#pragma unroll
        for (int bit = 0; bit < bucket_bits; bit++) {
            unsigned agreeing;
            asm volatile("{ .reg .pred set; and.b32 %0, %1, %2; setp.ne.u32 set, %0, 0;"
                "vote.sync.ballot.b32 %0, set, 0xffffffff; @!set not.b32 %0, %0; }"
                : "=r"(agreeing)
                : "r"(bucket), "r"(1u << bit));
            peers &= agreeing;
        }
        return peers;
    }

    // Counts an item, and returns how many earlier ones of its warp share its bucket.
    PP_DEVICE unsigned count_in_order(unsigned bucket) const
    {
        const unsigned peers = peers_of(bucket);
        uint16_t &counter = memory.by_warp[warp_id()][bucket];
        const unsigned place = counter + __popc(peers & lanes_below(lane_id()));
        __syncwarp();
        if (peers >> lane_id() == 1)
            counter = place + 1;
        __syncwarp();
        return place;
    }

    // Turns counts into starts, and moves the cursors on.
    PP_DEVICE void place_buckets(bool in_order)
    {
        const int bucket = threadIdx.x;
        uint32_t count = 0, end = 0;
        __syncthreads();
        if (bucket < bucket_count) {
            if (in_order) {
#pragma unroll
                for (int warp = 0; warp < partition_warps; warp++)
                    count += memory.by_warp[warp][bucket];
            } else {
                count = memory.by_block[bucket];
            }
            end = count;
#pragma unroll
            for (int distance = 1; distance < warp_size; distance *= 2)
                if (const uint32_t sum = __shfl_up_sync(all_lanes, end, distance); lane_id() >= distance)
                    end += sum;
            if (lane_id() == warp_size - 1)
                memory.warp_totals[warp_id()] = end;
        }
        __syncthreads();
        if (bucket < bucket_count) {
            uint32_t start = end - count;
#pragma unroll
            for (int warp = 0; warp < bucket_count / warp_size - 1; warp++)
                start += warp < warp_id() ? memory.warp_totals[warp] : 0;
            memory.destinations[bucket] = cursor - start;
            cursor += count;
            if (in_order) {
#pragma unroll
                for (int warp = 0; warp < partition_warps; warp++) {
                    const uint32_t of_warp = memory.by_warp[warp][bucket];
                    memory.by_warp[warp][bucket] = start;
                    start += of_warp;
                }
            } else {
                memory.by_block[bucket] = start;
            }
        }
        __syncthreads();
    }

    // Finds each key's slot in the grouped tile. Slots past `count` follow the last bucket's.
    template <bool InOrder, bool Full, class RankOf>
    PP_DEVICE void find_slots(RankOf rank_of, const Key (&keys)[items], int count,
                              uint32_t (&slots)[items])
    {
        if (InOrder) {
            static_assert(sizeof(memory.by_warp[0]) == warp_size * sizeof(uint4));
            reinterpret_cast<uint4 *>(memory.by_warp[warp_id()])[lane_id()] = {};
            __syncwarp();
        }
#pragma unroll
        for (int i = 0; i < items; i++) {
            const bool exists = Full || source_slot(i) < count;
            const unsigned bucket = exists ? buckets(rank_of(keys[i])) : bucket_count - 1;
            const unsigned place = InOrder  ? count_in_order(bucket)
                                   : exists ? atomicAdd(&memory.by_block[bucket], 1)
                                            : 0;
            slots[i] = place << bucket_bits | bucket;
        }
        place_buckets(InOrder);
#pragma unroll
        for (uint32_t &slot : slots) {
            const unsigned bucket = slot % bucket_count;
            slot = (slot >> bucket_bits) +
                   (InOrder ? memory.by_warp[warp_id()][bucket] : memory.by_block[bucket]);
        }
    }

    template <bool Full, class T>
    PP_DEVICE void group(T *tile, const T (&own)[items], const uint32_t (&slots)[items], int count)
    {
#pragma unroll
        for (int i = 0; i < items; i++)
            if (Full || source_slot(i) < count)
                tile[slots[i]] = own[i];
        __syncthreads();
    }

    template <bool Full, class T>
    static PP_DEVICE void load(const T *src, T (&own)[items], int count)
    {
#pragma unroll
        for (int i = 0; i < items; i++)
            own[i] = Full || source_slot(i) < count ? src[source_slot(i)] : T();
    }

    template <bool Full, class RankOf>
    PP_DEVICE void move_tile(RankOf rank_of, int count)
    {
        Key keys[items];
        uint32_t slots[items];
        load<Full>(src_keys, keys, count);

        // Atomics are cheaper than keeping the order, and serve where it cannot show.
        bool in_order = has_values;
        if constexpr (!has_values) {
            if constexpr (RankOf::is_float)
                for (const Key key : keys)
                    in_order |= RankOf::is_nan_or_negative_zero(key);
            if (threadIdx.x < bucket_count)
                memory.by_block[threadIdx.x] = 0;
            in_order = __syncthreads_or(in_order) && RankOf::is_float;
        }
        if (in_order)
            find_slots<true, Full>(rank_of, keys, count, slots);
        else
            find_slots<false, Full>(rank_of, keys, count, slots);
        group<Full>(memory.keys, keys, slots, count);

        uint32_t packed_buckets[items / 4] = {};
#pragma unroll
        for (int i = 0; i < items; i++) {
            if (const int slot = i * partition_threads + threadIdx.x; Full || slot < count) {
                const Key key = memory.keys[slot];
                const unsigned bucket = buckets(rank_of(key));
                packed_buckets[i / 4] |= bucket << i % 4 * 8;
                dst_keys[memory.destinations[bucket] + slot] = key;
            }
        }

        if constexpr (has_values) {
            Value values[items];
            load<Full>(src_values, values, count);
            __syncthreads();
            group<Full>(memory.values, values, slots, count);
#pragma unroll
            for (int i = 0; i < items; i++)
                if (const int slot = i * partition_threads + threadIdx.x; Full || slot < count)
                    dst_values[memory.destinations[uint8_t(packed_buckets[i / 4] >> i % 4 * 8)] + slot] =
                        memory.values[slot];
        }
    }
};

} // namespace pp
