// Sorts a segment of 32-bit keys without values: the keys themselves go through the network.
#pragma once

#include "backend_cuda/sort/network/on_chip_layout.cuh"

namespace pp
{

struct IntegerCode {
    uint32_t flip;

    PP_DEVICE uint32_t encode(uint32_t key) const { return key ^ flip; }
    PP_DEVICE uint32_t decode(uint32_t word) const { return word ^ flip; }
};

// A one-to-one map from floats to words in their sorted order. Keys that tie become neighbours:
// -0 and +0, and all NaNs, since starting at -infinity wraps the negative ones to the top.
struct FloatCode {
    static constexpr uint32_t sign = 0x80000000, nans_of_one_sign = 0x7fffff;
    uint32_t flip;

    PP_DEVICE uint32_t encode(uint32_t key) const
    {
        return (key ^ (int(key) >> 31 | sign)) - nans_of_one_sign ^ flip;
    }

    PP_DEVICE uint32_t decode(uint32_t word) const
    {
        const uint32_t ordered = (word ^ flip) + nans_of_one_sign;
        return ordered ^ (~int(ordered) >> 31 | sign);
    }
};

// The network has put the zeros together, and the NaNs, but in the order of their bits. This writes
// both runs again in the order that they came in. For all teams of a warp together.
template <class Team>
__device__ __noinline__ void restore_ties(const uint32_t *keys, int length, uint32_t flip,
                                          uint32_t *words, int per_thread, bool is_padded)
{
    const KeyOrder<uint32_t>::Floats rank_of = {flip};
    const uint32_t zero = rank_of(0), nan = rank_of(INT32_MAX);
    const int begin = threadIdx.x % Team::size() * per_thread,
              end = min(begin + per_thread, length);

    // Four counts of 16 bits: zeros, NaNs, and the keys before each.
    uint64_t counts = 0, totals;
    for (int i = begin; i < end; i++) {
        const uint32_t rank = rank_of(keys[i]);
        counts += (rank == zero) | (rank == nan) << 16 | uint64_t(rank < zero) << 32 |
                  uint64_t(rank < nan) << 48;
    }
    uint32_t next_cells = Team::exclusive_sum(counts, totals);
    next_cells += totals >> 32;
    for (int i = begin; i < end; i++) {
        const uint32_t rank = rank_of(keys[i]), field = rank == zero ? 0 : 16;
        if (rank != zero && rank != nan)
            continue;
        const int cell = uint16_t(next_cells >> field);
        words[is_padded ? with_padding(cell) : cell] = FloatCode{flip}.encode(keys[i]);
        next_cells += 1 << field;
    }
    Team::sync();
}

template <class Items, class Team, int N, class Segment>
PP_DEVICE void sort_words_on_chip(const Arrays &arrays, Segment segment,
                                  const OnChipLayout<Items, Team, N> &cells)
{
    using Code = std::conditional_t<Items::bare_floats, FloatCode, IntegerCode>;
    const Code code = {uint32_t(arrays.flip)};
    const uint32_t *const keys =
        static_cast<const uint32_t *>(arrays.in_keys) + segment.start(arrays);
    const uint32_t *const src = keys + cells.first_striped();

    uint32_t own[N];
    for (uint32_t &word : own)
        word = Items::bare_floats ? 0 : code.decode(filler);
    cells.for_striped([&](int i, int at) { own[i] = src[at]; });
    const int left = opaque(cells.length - cells.first_striped());
    bool has_odd_ties = false;
#pragma unroll
    for (int i = 0; i < N; i++) {
        has_odd_ties |= KeyOrder<uint32_t>::Floats::has_twin(own[i]);
        own[i] = !Items::bare_floats || i * Team::lanes < left ? code.encode(own[i]) : filler;
    }

    cells.sort(own);
    if (Items::bare_floats && Team::any(has_odd_ties))
        restore_ties<Team>(keys, cells.length, code.flip, cells.words, N, cells.is_padded);
    const Destination to = segment.destination(arrays);
    uint32_t *const dst =
        static_cast<uint32_t *>(arrays.out_keys) + (to.start + cells.first_striped());
    cells.template for_first_striped<Items::bare_floats ? 4 : N>(
        to.wanted_of(cells.length),
        [&](int i, int at) { dst[at] = code.decode(cells.striped_word(i)); });
}

} // namespace pp
