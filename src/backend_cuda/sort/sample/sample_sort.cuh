// The host's part of the sample sort: its plan, its scratch and its launches.
#pragma once

#include "backend_cuda/sort/sample/level.cuh"

namespace pp
{

class SampleSort
{
  public:
    // Plans for the whole array if `is_flat`, and otherwise for any segments that it may hold. Sets
    // the limits of the sort's lists, and adds the buckets to their sizes.
    SampleSort(Sort &sort, bool is_flat, int64_t most_large_segments);

    // The tables share their memory with list 0, which is sorted before the first level.
    void arrange(Layout &layout);

    // Sorts the large segments, and the lists from 1 on.
    parprim_status run() const;

  private:
    struct Bounds {
        int64_t large_segments, segments, buckets, tiles, table_entries;
    };

    Sort &sort;
    const bool is_flat;
    Fanout fanout;
    int level_count, tile_length, longest_joined;
    Bounds bounds[most_levels];
    Level levels[most_levels];
    Bucket *buckets;
    uint32_t *oversized; // by their numbers

    void choose_tiles_and_lists();
    void set_bounds(int64_t most_large_segments);
};

} // namespace pp
