// The launches that give each on-chip segment a block.
#pragma once

#include "backend_cuda/sort/block/gather.cuh"

namespace pp
{

// What the lists' entries for buckets refer to.
struct ListedBuckets {
    const Bucket *buckets;
    int tile_length;
};

// The last list whose segments fit this GPU's shared memory.
int last_list(const Session &session, const Arrays &arrays);

// Sorts the lists from the sort's first_list on.
parprim_status sort_block_segments(const Sort &sort, ListedBuckets buckets);

// Sorts a whole array that fits on chip.
parprim_status sort_in_one_block(const Sort &sort);

// The same, for an array of 1 to this many items.
constexpr int longest_small_array = 2560;
parprim_status sort_small_array(const Sort &sort);

} // namespace pp
