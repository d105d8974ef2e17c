// One level of the sample sort, as its kernels see it. sample_sort.cu describes the method.
#pragma once

#include "backend_cuda/sort/block/gather.cuh"

namespace pp
{

// A segment that a level partitions: a large one of the caller's, or a bucket of the level before.
struct SplitSegment {
    Bucket items;
    // By bucket and then by tile: where the bucket starts in the tile. A last row has their ends.
    uint16_t *table;
    uint32_t first_bucket, buckets, tiles;
    Move::Array from;
};

struct ListedTile {
    uint32_t segment, number;
    uint32_t first_run, skipped; // if the segment lies in runs
};

struct Level {
    int number, tile_length;
    bool works_in_output;
    ReadPlaces read_places;
    Counters::Level *counts;
    const LargeSegment *large_segments;
    SplitSegment *segments;
    ListedTile *tiles;
    uint16_t *table;
    // By bucket.
    uint32_t *owners;           // the segment
    uint64_t *splitters;        // the greatest rank that the bucket takes
    unsigned long long *starts; // within the segment

    // Levels alternate, so that the last leaves its buckets in the spare array.
    PP_DEVICE bool writes_spare() const { return number % 2 == 0; }

    // Once the level has run. A bucket has no length if it is not wanted, or is sorted and in its
    // place.
    PP_DEVICE Bucket bucket(uint32_t id) const
    {
        const SplitSegment segment = segments[owners[id]];
        const uint32_t own = id - segment.first_bucket;
        const bool is_last = own == segment.buckets - 1;
        const int64_t begin = starts[id], end = is_last ? segment.items.length : starts[id + 1];
        const uint64_t least = own ? splitters[id - 1] + 1 : 0;

        Bucket bucket = {{segment.items.start},
                         segment.items.start + begin,
                         end - begin,
                         segment.items.destination.after(begin)};
        bucket.is_equal = segment.items.is_equal || least == splitters[id];
        bucket.rank = segment.items.is_equal ? segment.items.rank : least;
        if (bucket.length < segment.items.length)
            bucket.runs = {segment.items.start, segment.table + size_t(own) * segment.tiles,
                           segment.tiles, segment.tiles};
        else if (bucket.is_equal && !writes_spare() && works_in_output)
            bucket.length = 0;
        // Equal keys keep their order, so those past the k-th can be dropped too.
        if (bucket.is_equal || bucket.destination.room <= 0)
            bucket.length = max(min(bucket.length, bucket.destination.room), int64_t(0));
        if (bucket.length && !read_places.meet(bucket.start, bucket.length))
            bucket.length = 0;
        return bucket;
    }
};

// How many buckets a segment gets, and how many samples choose their splitters.
struct Fanout {
    // Before the last level, buckets are on average at least this many times their final length.
    static constexpr int least_later_fanout = 8;
    int most_buckets, wanted_length;
    int oversampling[2]; // at the last level, and before it

    // The levels that are left share the bits of the search evenly.
    PP_DEVICE int buckets(int64_t length, int level) const
    {
        const uint32_t in_all = ceil_div(length, wanted_length);
        if (level == 0)
            return min(in_all, uint32_t(most_buckets));
        const uint32_t even = 1u << ceil_div(bit_length(in_all - 1), level + 1);
        return min(min(even, ceil_div(in_all, least_later_fanout)), uint32_t(most_buckets));
    }
};

// The first level of a flat sort has no `parent` and no list, but the `whole_length` of its one
// segment. It also zeroes the counters.
struct Sampling {
    Level level, parent;
    bool has_parent;
    int64_t whole_length;
    Fanout fanout;
    uint64_t seed;
};

// Describes the level's segments and tiles, and chooses the splitters.
parprim_status choose_splitters(const Sort &sort, const Sampling &sampling, int64_t most_segments);

// If all keys of a flat sort are equal, writes its outputs and empties its first level. It comes
// between that level's splitters and its tiles.
parprim_status finish_equal_keys(const Sort &sort, const Level &first_level);

// Groups each tile by bucket, and fills in the tables and the buckets' starts.
parprim_status partition_tiles(const Sort &sort, const Level &level, int64_t most_tiles);

// Sorts the buckets that turned out too long for a block, once they are whole in work array 0.
// Then it writes out any picks.
parprim_status sort_oversized(const Sort &sort, const Bucket *buckets, const uint32_t *oversized,
                              int64_t most_buckets);

} // namespace pp
