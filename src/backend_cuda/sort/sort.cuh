// What the sorts offer to other families, beside their slots.
#pragma once

#include "backend_cuda/sort/common/read_places.cuh"
#include "core/backend.h"

namespace pp
{

// The first k sorted keys of each segment and their indices, as pp_partial_sort_args describes
// them. One of the outputs may be null, and k is not 0. An output overlaps no input, unless the
// whole sort is in place.
struct SortedCopy {
    pp_sort_order order;
    const void *keys;
    int64_t n, k;
    void *out_keys;
    pp_positions index;
    pp_segments segments;
    const void *values; // null, or what goes out for each key in place of its position
    ReadPlaces read_places;
    const Picks *picks; // null unless can_pick allows them. Then only their places will be read
};

// Whether the whole sort of so many bare keys can also write out some picks.
bool can_pick(pp_call *call, pp_sort_order order, int64_t n);

// It writes the outputs only once nothing can fail.
parprim_status sort_copy(pp_call *call, const SortedCopy &copy);

} // namespace pp
