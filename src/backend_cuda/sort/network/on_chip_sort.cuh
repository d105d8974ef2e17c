// Sorts one segment by a network: on the keys themselves if they are words, and otherwise
// on their packed prefixes and indices.
#pragma once

#include "backend_cuda/sort/network/prefix_sort.cuh"
#include "backend_cuda/sort/network/word_sort.cuh"

namespace pp
{

// For all teams of a warp together. `shared` is the warp's or the block's. A Segment tells its
// length, start and destination, as an OnChipSegment does.
template <class Items, class Team, int N, class Segment>
PP_DEVICE void sort_on_chip(const Arrays &arrays, Segment segment, uint32_t *shared)
{
    using Layout = OnChipLayout<Items, Team, N>;
    const unsigned thread = opaque(threadIdx.x), team = thread % warp_size / Team::lanes;
    const Layout cells = {shared + team * Layout::team_words(Team::lanes, arrays.value_size),
                          segment.length(), Team::is_block ? thread : thread % Team::lanes};
    if constexpr (Items::bare)
        sort_words_on_chip(arrays, segment, cells);
    else
        PrefixSort<Items, Team, N, Segment>(arrays, segment, cells).run();
}

// Sorts with the first of the sizes that holds `room` items in every team of the warp.
template <class Items, class Team, int... Sizes>
PP_DEVICE void sort_in_least_room(const Arrays &arrays, OnChipSegment segment, int room,
                                  uint32_t *shared)
{
    ((__all_sync(all_lanes, room <= Team::size() * Sizes) &&
      (sort_on_chip<Items, Team, Sizes>(arrays, segment, shared), true)) ||
     ...);
}

// The code of two sizes overflows the instruction cache, so segments that straddle a size all keep
// to the larger one.
PP_DEVICE int room_for(OnChipSegment segment, int previous_room)
{
    return segment.length() > previous_room * 13 / 16 ? max(segment.length(), previous_room)
                                                      : segment.length();
}

// Words of shared memory for a warp of teams.
template <class Items, int Lanes, int N>
__host__ __device__ constexpr int warp_words(int value_size)
{
    return OnChipLayout<Items, Team<Lanes>, N>::team_words(Lanes, value_size) * (warp_size / Lanes);
}

} // namespace pp
