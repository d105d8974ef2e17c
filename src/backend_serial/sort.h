/* The CPU sort: a stable radix sort, most significant digit first, down to leaves that a vector
 * sorting network finishes.
 *
 * Keys are compared by rank: an unsigned number that is in the order wanted, and equal where keys
 * tie. Ranks are worked out as keys are read and never stored, so every bit of a key is kept.
 */
#ifndef PP_SORT_H
#define PP_SORT_H

#include "backend_serial/integer.h"
#include "backend_serial/offsets.h"

enum {
    /* The network's words for this many items fill half of the smallest first cache. */
    PP_LEAF_ITEMS = 4096,
    /* More buckets than this write to more pages than a TLB holds. */
    PP_MAX_WAYS = 2048,
    /* A sample can mislead. Past this depth bounds are exact, and so every split makes progress. */
    PP_SAMPLED_DEPTH = 6,
    /* What a bucket gathers before it is streamed out. */
    PP_BURST_BYTES = 128,
};

/* ---- Items ---- */

typedef struct pp_items {
    char *keys, *values;
} pp_items;

/* Items still to be sorted. They lie `at`, and belong at `home`. `spare` is free room for as many,
 * apart from `at`; either may be `home`. */
typedef struct pp_range {
    pp_items at, spare, home;
    int64_t n;
    int depth;
    bool in_hot; /* a range that holds this one has taken the hot buffer */
} pp_range;

typedef struct pp_bounds {
    uint64_t low, high;
} pp_bounds;

/* A non-decreasing function from ranks to buckets:
 *
 *     x = (clamp(rank, bounds) - bounds.low) << up >> down
 *     bucket = curve ? the curve at x : x * scale >> scale_bits
 */
typedef struct pp_map {
    pp_bounds bounds;
    int up, down, scale_bits, ways;
    uint32_t scale;
    const uint32_t *curve;
    bool separates;               /* each rank within the bounds has a bucket to itself */
    bool clamps_low, clamps_high; /* there may be ranks outside the bounds */
} pp_map;

/* A curve is a straight line in each cell. An entry holds its height at the cell's start in the
 * upper half and its rise in the lower, both in fractions of a bucket. */
enum { PP_CURVE_CELL_BITS = 12, PP_CURVE_FRACTION_BITS = 4 };

static inline uint32_t pp_curve_at(const uint32_t *curve, uint32_t x)
{
    const uint32_t entry = curve[x >> 16];
    return ((entry & 0xffff0000) + (entry & 0xffff) * (x & 0xffff)) >>
           (16 + PP_CURVE_FRACTION_BITS);
}

/* ---- One thread's view of a sort ---- */

typedef struct pp_sorter pp_sorter;

typedef struct pp_key_kernels {
    bool (*in_order)(uint64_t flip, const void *keys, int64_t n);
    pp_bounds (*bounds)(uint64_t flip, const void *keys, int64_t n);
    /* Writes each key's bucket, or its x if the map has a curve, and then up to a vector more. */
    void (*classify)(uint64_t flip, const pp_map *map, const void *keys, int n, uint32_t *buckets);
} pp_key_kernels;

/* Sorts 2 to PP_LEAF_ITEMS items. */
typedef void pp_sort_leaf(const pp_sorter *sorter, const pp_range *range);

typedef struct pp_move_kernels {
    /* Sets sorter->counts to the number of keys in each bucket. */
    void (*count)(const pp_sorter *sorter, const pp_map *map, const char *keys, int64_t n);
    /* Moves the items of each bucket b, in order, to index sorter->counts[b] and up. */
    void (*scatter)(const pp_sorter *sorter, const pp_map *map, pp_items from, pp_items to,
                    int64_t n, bool streams);
    /* memcpy that stores past the caches. */
    void (*stream)(void *to, const void *from, size_t bytes);
} pp_move_kernels;

/* Where a scatter is in one of the two arrays, for each bucket. */
typedef struct pp_cursors {
    char **next;
    char **burst_next; /* into `bursts`; both are null if the sort never streams */
    char *bursts;
} pp_cursors;

struct pp_sorter {
    const pp_key_kernels *keys;
    const pp_move_kernels *move;
    pp_sort_leaf *sort_leaf;
    uint64_t flip; /* the bits that a rank has inverted, for its sign and direction */
    size_t key_size, value_size;
    int leaf_goal; /* the mean size of bucket to aim for */
    int max_ways;
    int64_t hot_items;

    uint32_t *words; /* a leaf's words, or a split's curve */
    int64_t *counts;
    pp_range *pending;
    pp_cursors key_cursors, value_cursors;
    pp_items hot; /* spare room that is reused, and so stays in the cache */
};

static inline pp_items pp_items_at(const pp_sorter *sorter, pp_items items, int64_t index)
{
    return (pp_items){items.keys + index * sorter->key_size,
                      items.values + index * sorter->value_size};
}

/* Part of a range whose items have been scattered to its spare room. */
static inline pp_range pp_bucket(const pp_sorter *sorter, const pp_range *range, int64_t begin,
                                 int64_t end)
{
    return (pp_range){
        .at = pp_items_at(sorter, range->spare, begin),
        .spare = pp_items_at(sorter, range->at, begin),
        .home = pp_items_at(sorter, range->home, begin),
        .n = end - begin,
        .depth = range->depth + 1,
        .in_hot = range->in_hot,
    };
}

/* ---- radix.c ---- */

void pp_sort_range(const pp_sorter *sorter, const pp_range *range);
void pp_copy_items(const pp_sorter *sorter, pp_items to, pp_items from, int64_t n);
/* Whether a scatter of n items should store past the caches. */
bool pp_scatter_streams(const pp_sorter *sorter, int64_t n);

/* ---- sort_map.c ---- */

/* Uses the range's spare room, and keeps a curve in sorter->words. */
pp_map pp_choose_map(const pp_sorter *sorter, const pp_range *range, int min_ways);
/* Whether no bucket can hold two ranks. Bucket b is items starts[b] to starts[b + 1] - 1. */
bool pp_map_finishes(const pp_map *map, const int64_t *starts);

/* ---- counting.c: integer keys of 8 or 16 bits, without values, need only be counted ---- */

/* The bytes of a table with a count for every key, or 0 if these keys cannot be counted. */
size_t pp_tally_bytes(const pp_sort_args *args);
void pp_tally_keys(const pp_sorter *sorter, const void *keys, int64_t n, int64_t *tally);
/* Writes places begin to end - 1 of the sorted keys. */
void pp_write_tallied(const pp_sorter *sorter, const int64_t *tally, void *keys, int64_t begin,
                      int64_t end);

#endif
