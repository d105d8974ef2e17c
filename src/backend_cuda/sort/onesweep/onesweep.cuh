// What the histogram kernel and the passes of the onesweep radix sort share.
#pragma once

#include "backend_cuda/sort/common/plan.cuh"
#include "backend_cuda/sort/common/ranking.cuh"

namespace pp
{

constexpr int most_digits = 4;
// A last pass with this digit only copies.
constexpr int no_digit = most_digits;
// A tile publishes a place and two flags in one word.
constexpr int64_t most_onesweep_items = (1 << 30) - 1;

inline bool onesweep_can_take(int key_size, int64_t n)
{
    return key_size <= most_digits && n <= most_onesweep_items;
}

// An array of up to this length never leaves the chip, and takes one launch.
constexpr int longest_single_tile = 5120;

// Sorts a flat array. It takes its own scratch.
parprim_status onesweep_sort(Sort &sort);

// Made by the device, from one reading of the keys. It starts zeroed.
struct OnesweepPlan {
    uint32_t starts[most_digits][bucket_count]; // of each digit's buckets; counts, at first
    uint32_t inverted_least, greatest;          // ranks
    uint32_t blocks_done;
    int passes;
    uint8_t digits[most_digits]; // by pass
    bool fills; // bare integers that differ in one digit are written from its counts
    uint32_t picked_places[Picks::most]; // for whichever block ends last, if there are picks
};

struct Onesweep {
    Arrays arrays;
    uint32_t n, wanted;
    uint32_t tile_length;
    int wave_blocks; // that run at once
    OnesweepPlan *plan;
    uint32_t *tile_states; // by the pass's parity, then by tile, then by bucket
};

parprim_status plan_onesweep(const Session &session, const Onesweep &sort);

} // namespace pp
