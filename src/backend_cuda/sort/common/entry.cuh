// A key's rank and its position. No two keys tie in the order of their entries, which is that of a
// stable sort.
#pragma once

#include "backend_cuda/device/vectors.cuh"
#include "backend_cuda/device/warp.cuh"

namespace pp
{

template <class Rank>
struct alignas(2 * sizeof(Rank)) Entry {
    Rank rank;
    uint32_t position;

    // It goes after every key, since no key has this position.
    static PP_DEVICE Entry padding() { return {~Rank(0), UINT32_MAX}; }

    // Also sets the bytes that pad a 64-bit entry. They are loaded with it, and compute-sanitizer
    // would report them.
    PP_DEVICE void store(Entry *to) const
    {
        *reinterpret_cast<Vector<Rank, 2> *>(to) = {rank, position};
    }

    PP_DEVICE bool operator<(Entry other) const
    {
        if constexpr (sizeof(Rank) == 4)
            return (uint64_t(rank) << 32 | position) <
                   (uint64_t(other.rank) << 32 | other.position);
        else
            return (rank < other.rank) | ((rank == other.rank) & (position < other.position));
    }
};

template <int Lanes, class Rank>
PP_DEVICE Entry<Rank> least_in_lanes(Entry<Rank> own)
{
    const Rank rank = least_in_lanes<Lanes>(own.rank);
    return {rank, least_in_lanes<Lanes>(own.rank == rank ? own.position : UINT32_MAX)};
}

} // namespace pp
