// Sorts a tile's order by its ranks in about linear time, if they are spread evenly enough.
//
// This is a distribution sort, as in Dobosiewicz's distributive partitioning (1978). Each item
// becomes a word that packs a key prefix (the leading bits of its distance from the least rank)
// above its index, which makes the sort stable. The words are counted into as many bins as there
// are items. The counts then show what is left to do: if a bin is too full the sort gives up,
// having spent little. Otherwise the words go to their bins, and networks in registers sort
// overlapping chunks. Last, keys that differ only beyond their prefixes are put in order.
#pragma once

#include "backend_cuda/sort/block/tile.cuh"
#include "backend_cuda/sort/common/network.cuh"

namespace pp
{

enum class Sorted { not_at_all, by_prefix, wholly, as_words };

template <class Rank>
class InterpolationSort
{
    static constexpr int chunk = Tile::items_per_thread;
    // Chunks overlap at an even word, so that they move as aligned pairs.
    static constexpr int overlap = chunk / 2 + chunk / 2 % 2;
    // Beyond this, sorting a bin's words takes as long as the other methods do.
    static constexpr int fullest_bin = 128;
    static constexpr int most_repair_passes = 4;

  public:
    // At least two ranks must differ. If no index is needed, the ranks are sorted as words by
    // themselves and there is no order, unless they have so few values that it takes the index to
    // spread them over the bins.
    PP_DEVICE InterpolationSort(const Tile &tile, const RankRange<Rank> &range, bool needs_no_index)
        : tile(tile), words(tile.words()), first(threadIdx.x * chunk),
          index_bits(bit_length(uint32_t(tile.length - 1))), least(range.least)
    {
        const Rank span = range.greatest - range.least;
        const int constant_bits = bit_length(Rank(range.varying & -range.varying)) - 1;
        shift = max(constant_bits, bit_length(span) + index_bits - 32);
        is_exact = shift == constant_bits;
        if (sizeof(Rank) == 4 && needs_no_index && span >> constant_bits >= tile.length)
            shift = index_bits = 0;
        // A little under bins / words, so that rounding cannot reach a bin too many.
        const float limit = (float(uint32_t(span >> shift)) + 1) * float(1 << index_bits);
        scale = __float2uint_rz(__fdividef(tile.length * 0x1.fffp31f, limit));
    }

    // For all threads.
    PP_DEVICE Sorted run() const
    {
        if (!distribute())
            return Sorted::not_at_all;
        sort_chunks();
        if (sorts_as_words())
            return Sorted::as_words;
        return repair(unpack()) ? Sorted::wholly : Sorted::by_prefix;
    }

  private:
    const Tile &tile;
    uint32_t *const words;
    const int first; // of this thread's chunk
    int index_bits;
    const Rank least;
    int shift;
    uint32_t scale;
    bool is_exact; // the prefixes hold every bit that varies

    PP_DEVICE bool sorts_as_words() const { return sizeof(Rank) == 4 && !index_bits; }

    PP_DEVICE void load_chunk(int start, uint32_t (&own)[chunk]) const
    {
#pragma unroll
        for (int i = 0; i < chunk; i += 2) {
            const uint2 pair = reinterpret_cast<const uint2 *>(words + start)[i / 2];
            own[i] = pair.x, own[i + 1] = pair.y;
        }
    }

    PP_DEVICE void store_chunk(int start, const uint32_t (&own)[chunk]) const
    {
#pragma unroll
        for (int i = 0; i < chunk; i += 2)
            reinterpret_cast<uint2 *>(words + start)[i / 2] = {own[i], own[i + 1]};
    }

    // Replaces the bins' counts by their starts. False if one is too full.
    PP_DEVICE bool scan_bins() const
    {
        uint32_t counts[chunk] = {}, total = 0, most = 0;
        if (first < tile.length)
            load_chunk(first, counts);
#pragma unroll
        for (const uint32_t count : counts)
            total += count, most = max(most, count);
        const BlockSums sums = block_sums(total, most > fullest_bin);
        if (sums.any)
            return false;
        if (first < tile.length) {
            uint32_t start = sums.before;
#pragma unroll
            for (uint32_t &count : counts)
                start += count, count = start - count;
            store_chunk(first, counts);
        }
        __syncthreads();
        return true;
    }

    // The bins' counts lie where the words will be, and must be zero.
    PP_DEVICE bool distribute() const
    {
        const Rank *const ranks = tile.items<Rank>();
        const uint32_t index_unit = opaque(1 << index_bits);
        uint32_t own[chunk] = {};
        if (sorts_as_words())
            for_own_items(tile.length, [&](int i, int index) { own[i] = ranks[index] - least; });
        else
            for_own_items(tile.length, [&](int i, int index) {
                own[i] = uint32_t((ranks[index] - least) >> shift) * index_unit + index;
            });
        for_own_items(tile.length,
                      [&](int i, int) { atomicAdd(&words[__umulhi(own[i], scale)], 1); });
        __syncthreads();
        if (!scan_bins())
            return false;
        uint32_t places[chunk] = {};
        const uint32_t same_scale = opaque(scale);
        for_own_items(tile.length, [&](int i, int) {
            places[i] = atomicAdd(&words[__umulhi(own[i], same_scale)], 1);
        });
        __syncthreads();
        for_own_items(tile.length, [&](int i, int) { words[places[i]] = own[i]; });
        if (threadIdx.x < Tile::padding_words)
            words[tile.length + threadIdx.x] = UINT32_MAX;
        __syncthreads();
        return true;
    }

    // Merges the two sorted parts of a chunk. False if no thread's were out of order.
    template <int Split>
    PP_DEVICE bool merge_chunks(int start) const
    {
        const int split = start + Split;
        const bool is_needed = split < tile.length && words[split - 1] > words[split];
        if (is_needed) {
            uint32_t own[chunk], bitonic[chunk];
            load_chunk(start, own);
#pragma unroll
            for (int i = 0; i < chunk; i++)
                bitonic[i] = own[i < Split ? Split - 1 - i : i];
            merge_words<chunk>(bitonic);
            store_chunk(start, bitonic);
        }
        return __syncthreads_or(is_needed);
    }

    // An odd-even merge-split sort. A word moves about half a chunk in each step and stays in its
    // bin, so the fullest bin bounds the steps.
    PP_DEVICE void sort_chunks() const
    {
        if (first < tile.length) {
            uint32_t own[chunk];
            load_chunk(first, own);
            sort_words<chunk>(own);
            store_chunk(first, own);
        }
        __syncthreads();
        while (merge_chunks<chunk - overlap>(first + overlap) && merge_chunks<overlap>(first)) {
        }
    }

    // Turns the words into the order. Bit i of the result: item i of this thread's chunk may belong
    // after the next, since they have the same prefix.
    PP_DEVICE uint32_t unpack() const
    {
        const uint32_t index_mask = (1u << index_bits) - 1;
        uint32_t ties = 0, pairs[chunk / 2] = {};
        if (first < tile.length) {
            uint32_t own[chunk];
            load_chunk(first, own);
            if (!is_exact) {
                const uint32_t next = words[first + chunk];
#pragma unroll
                for (int i = 0; i < chunk; i++)
                    if ((own[i] ^ (i + 1 < chunk ? own[(i + 1) % chunk] : next)) <= index_mask)
                        ties |= 1 << i;
                ties &= (1u << min(tile.length - 1 - first, chunk)) - 1;
            }
#pragma unroll
            for (int i = 0; i < chunk; i += 2)
                pairs[i / 2] = __byte_perm(own[i], own[i + 1], 0x5410) & index_mask * 0x10001;
        }
        __syncthreads();
        if (first < tile.length) {
#pragma unroll
            for (int i = 0; i < chunk / 2; i++)
                words[first / 2 + i] = pairs[i];
        }
        return ties;
    }

    // Odd-even transposition within the tied runs. False if it gives up, as it does at once where a
    // long run is out of order.
    PP_DEVICE bool repair(uint32_t ties) const
    {
        if (!__syncthreads_or(ties))
            return true;
        const Rank *const ranks = tile.items<Rank>();
        uint16_t *const order = tile.order() + first;
        const uint32_t threes = ties & ties >> 1 & ties >> 2;
        const bool has_long_run = threes & threes >> 3;
#pragma unroll 1
        for (int pass = 0; pass < most_repair_passes; pass++) {
            bool swapped = false;
            const auto transpose = [&](uint32_t left) {
                while (left) {
                    const int i = bit_length(left) - 1;
                    left ^= 1 << i;
                    const uint16_t a = order[i], b = order[i + 1];
                    if (ranks[a] > ranks[b])
                        order[i] = b, order[i + 1] = a, swapped = true;
                }
            };
            transpose(ties & 0x55555555);
            if (__syncthreads_or(swapped && has_long_run))
                return false;
            transpose(ties & 0xaaaaaaaa);
            if (!__syncthreads_or(swapped))
                return true;
        }
        return false;
    }
};

} // namespace pp
