/* The CPU sorts, as one thread sees them.
 *
 * Keys of 32 or 64 bits without values go to quick/. All other items need a stable sort: they are
 * distributed to buckets, by an MSD radix pass if a sample shows that the keys are spread evenly
 * and otherwise by a samplesort's splitters, until the buckets are leaves that fit the cache.
 *
 * Either sort can read one array and write another, and write only its first items. Buckets beyond
 * those are then dropped. Argsort and the selections need no copies of their own.
 *
 * The stable sort compares ranks (core/key_order.h), which it computes as it reads the keys.
 */
#ifndef PP_SORT_H
#define PP_SORT_H

#include <string.h>

#include "backend_serial/common/indexed.h"
#include "backend_serial/common/keys.h"
#include "backend_serial/common/offsets.h"
#include "backend_serial/simd/cache.h"
#include "backend_serial/simd/integer.h"
#include "backend_serial/sort/quick/samplesort.h"
#include "backend_serial/sort/words.h"

enum {
    /* A line for each of this many buckets, and what is being read, fit the first cache. */
    PP_CACHED_WAYS = 300,
    /* More buckets than this write to more pages than a TLB holds. */
    PP_MAX_WAYS = 2048,
    /* Longer leaves would have bins too long, and words too little room beside the index. */
    PP_MAX_LEAF_ITEMS = 128 << 10,
    PP_CLASSIFIED_KEYS = 256,
    /* Up to here, comparing every pair is quicker than anything in vectors. */
    PP_TINY_ITEMS = 4,
    /* A sample can mislead. Past this depth bounds are exact, and so every distribution makes
       progress. */
    PP_SAMPLED_DEPTH = 6,
    /* What a bucket gathers before it is written by non-temporal stores. */
    PP_BUFFER_BYTES = PP_LINE_PAIR,
};

/* ---- Items ---- */

typedef struct pp_items {
    char *keys, *values;
} pp_items;

/* Items still to be sorted. They lie `at`, and belong at `home`. `spare` is free room for as many,
 * apart from `at`; either may be `home`. At depth 0, items away from home are only read. */
typedef struct pp_range {
    pp_items at, spare, home;
    int64_t n;
    /* The last so many of the sorted items are not wanted, and have no room at home. */
    int64_t dropped;
    int64_t place; /* of the first item, among all that are being sorted */
    int depth;
    /* The values are indices from `first_index` on, and what lies at `at.values` is not read. */
    bool is_numbered;
    int64_t first_index;
} pp_range;

static inline int64_t pp_kept(const pp_range *range)
{
    return range->n - range->dropped;
}

static inline bool pp_is_home(const pp_range *range)
{
    return range->at.keys == range->home.keys && range->at.values == range->home.values &&
           !range->is_numbered;
}

/* Moves items that are in order. */
static inline void pp_send_home(const pp_range *range, size_t key_size, size_t value_size)
{
    if (range->at.keys != range->home.keys)
        memcpy(range->home.keys, range->at.keys, pp_kept(range) * key_size);
    if (range->is_numbered)
        pp_number_indices(range->home.values, value_size, range->first_index, pp_kept(range));
    else if (value_size && range->at.values != range->home.values)
        memcpy(range->home.values, range->at.values, pp_kept(range) * value_size);
}

/* Without values the pointer to them is not null, so that it can be advanced by nothing. */
static inline pp_items pp_items_of(const pp_sort_args *args)
{
    return (pp_items){args->keys, args->value_size ? args->values : args->keys};
}

static inline bool pp_are_bare(parprim_type key_type, size_t value_size)
{
    return !value_size && pp_type_size(key_type) >= sizeof(uint32_t);
}

/* With vectors of 16 bytes a partition costs so much that the stable sort is quicker for many. */
static inline bool pp_quicksort_pays(int64_t n)
{
    return n <= 8192 || pp_vector_bytes() > 16;
}

/* ---- Classifiers ---- */

/* A non-decreasing function from ranks to buckets. Without a tree, it clamps a rank to the bounds
 * and takes x = (rank - bounds.low) >> down. The bucket is then the curve's height at x << up, or
 * without a curve x * scale >> scale_bits. */
typedef struct pp_classifier {
    int ways;
    /* Splitters from index 1 on, with the children of i at 2i and 2i + 1. A rank above a splitter
     * goes to the second. `ways` is a power of two. */
    const uint64_t *tree;
    pp_bounds bounds;
    int down, up, scale_bits;
    uint32_t scale;
    const uint32_t *curve;
    bool separates;               /* each rank within the bounds has a bucket to itself */
    bool clamps_low, clamps_high; /* there may be ranks outside the bounds */
} pp_classifier;

/* A curve is a straight line in each cell, and a cell is 2^16 wide. Its entry holds the height at
 * its start in the upper half and the rise in the lower, both in fractions of a bucket. */
enum { PP_CURVE_CELL_BITS = 12, PP_CURVE_FRACTION_BITS = 4 };

/* ---- One thread's view of a sort ---- */

typedef struct pp_sorter pp_sorter;

typedef struct pp_classify_kernels {
    bool (*in_order)(uint64_t flip, const void *keys, int64_t n);
    /* Writes the buckets of up to PP_CLASSIFIED_KEYS keys, or their x if there is a curve, to an
     * array of that many. */
    void (*classify)(uint64_t flip, const pp_classifier *classifier, const void *keys, int n,
                     uint32_t *buckets);
} pp_classify_kernels;
PP_DECLARE_PER_ELEMENT(const pp_classify_kernels, classify_kernels)

typedef struct pp_leaf_sorter {
    const pp_call *call;
    uint64_t flip;
    size_t value_size;
    uint32_t *words;
    int64_t word_bytes; /* the room there */
    bool is_wide;       /* 32-bit words are not tried */
    bool is_narrow;     /* 64-bit words are not tried */
} pp_leaf_sorter;

/* Sorts two items or more, whose 32-bit words fit. Returns false, with nothing moved, if they need
 * 64-bit words and cannot have them. The spare room may be null if pp_leaf_bytes fit and no item
 * is dropped. */
typedef bool pp_sort_leaf(const pp_leaf_sorter *sorter, const pp_range *range);
PP_DECLARE_PER_ELEMENT(pp_sort_leaf, sort_leaf)

/* Room for 32-bit words and a copy of the items, or for 64-bit words. Integers without values are
 * rebuilt from their words, and need no copy. */
static inline int64_t pp_leaf_bytes(int64_t n, parprim_type key_type, int64_t value_size)
{
    const int64_t key_size = (int64_t)pp_type_size(key_type);
    if (!value_size && !pp_is_half(key_type))
        return pp_word_bytes(n);
    return pp_word_bytes(n) + pp_max(n * (key_size + value_size), pp_word_bytes(n));
}

typedef struct pp_scatter_kernels {
    void (*count)(const pp_sorter *sorter, const pp_classifier *classifier, const char *keys,
                  int64_t n, int64_t *counts);
    /* Moves the items of each bucket b, in order, to index starts[b] and up. */
    void (*scatter)(const pp_sorter *sorter, const pp_classifier *classifier, const pp_range *from,
                    pp_items to, const int64_t *starts, bool nontemporal);
} pp_scatter_kernels;
PP_DECLARE_PER_ISA(const pp_scatter_kernels, scatter_kernels)

struct pp_sorter {
    const pp_quicksort_kernels *quicksort; /* null unless the keys are bare */
    pp_encoding encoding;
    parprim_type key_type;
    const pp_key_kernels *keys;
    const pp_classify_kernels *classify;
    const pp_scatter_kernels *move;
    pp_sort_leaf *sort_leaf;
    pp_leaf_sorter leaf; /* between leaves, its words hold a classifier's tree or curve */
    /* On one thread: the bytes of the spare room as a whole, which is free at depth 0. */
    int64_t whole_spare_bytes;
    size_t key_size;
    int network_goal;
    int leaf_items;  /* the most that a leaf has words for */
    int bucket_goal; /* the mean size for a bucket that is to be a leaf */
    int max_ways;

    int64_t *starts, *next; /* for each bucket */
    pp_items buffers;       /* null if the sort makes no non-temporal stores */
    /* Shared by all threads: a place for every PP_MIN_LEAF_ITEMS items. */
    pp_range *pending;
    /* For a sort that drops items or only reads bare keys: room for all, which stands in for home.
     * If no keys are wanted, this can be their home. */
    pp_items overflow;
};

static inline int64_t pp_item_size(const pp_sorter *sorter)
{
    return (int64_t)(sorter->key_size + sorter->leaf.value_size);
}

static inline pp_items pp_items_at(const pp_sorter *sorter, pp_items items, int64_t index)
{
    return (pp_items){items.keys + index * sorter->key_size,
                      items.values + index * sorter->leaf.value_size};
}

/* Items begin to end - 1 of a range, where they lie and where they belong. */
static inline pp_range pp_range_part(const pp_sorter *sorter, const pp_range *range, int64_t begin,
                                     int64_t end)
{
    return (pp_range){
        .at = pp_items_at(sorter, range->at, begin),
        .home = pp_items_at(sorter, range->home, pp_min(begin, pp_kept(range))),
        .n = end - begin,
        .dropped = pp_clamp(end - pp_kept(range), 0, end - begin),
        .place = range->place + begin,
        .depth = range->depth,
        .is_numbered = range->is_numbered,
        .first_index = range->first_index + begin,
    };
}

/* Part of a range whose items have been scattered to its spare room. At depth 0 they came from
 * home, or from where nothing may be written. */
static inline pp_range pp_bucket(const pp_sorter *sorter, const pp_range *range, int64_t begin,
                                 int64_t end)
{
    pp_range bucket = pp_range_part(sorter, range, begin, end);
    bucket.spare = range->depth     ? bucket.at
                   : bucket.dropped ? pp_items_at(sorter, sorter->overflow, begin)
                                    : bucket.home;
    bucket.at = pp_items_at(sorter, range->spare, begin);
    bucket.depth++;
    bucket.is_numbered = false;
    return bucket;
}

/* How many of a scattered range's buckets are not dropped whole. */
static inline int pp_kept_ways(const pp_range *range, const int64_t *starts, int ways)
{
    return (int)pp_places_below(starts, ways, pp_kept(range));
}

/* ---- distribute.c ---- */

void pp_sort_range(const pp_sorter *sorter, const pp_range *range);
/* For bare keys. Returns false, with nothing moved, unless they are spread smoothly. */
bool pp_sort_smooth_keys(const pp_sorter *sorter, const pp_range *range);
/* Sorts those buckets of a scattered range that have at most `limit` items. */
void pp_sort_buckets(const pp_sorter *sorter, const pp_range *range, const int64_t *starts,
                     int ways, int64_t limit);
/* Whether a scatter of n items should use non-temporal stores. */
bool pp_scatter_is_nontemporal(const pp_sorter *sorter, int64_t n);

/* ---- in_order.c ---- */

/* On the call's threads. `flip` is a pp_kernel_flip. */
bool pp_all_in_order(const pp_call *call, parprim_type type, uint64_t flip, const void *keys,
                     int64_t n);
/* Finishes a range in one read if it is in order, on this thread or on the call's. Otherwise it may
 * have written at home, if the items are not there. */
bool pp_finish_in_order(const pp_sorter *sorter, const pp_range *range, bool on_all_threads);

/* ---- classifier.c ---- */

/* The buckets that one thread should distribute n items to. */
int pp_ways_for(const pp_sorter *sorter, int64_t n);
/* Uses the range's spare room, and keeps a tree or a curve in sorter->leaf.words. */
pp_classifier pp_choose_classifier(const pp_sorter *sorter, const pp_range *range, int ways);
/* The same, if a line or a curve will do and the keys have no clusters. Otherwise it has no ways.
 */
pp_classifier pp_smooth_classifier(const pp_sorter *sorter, const pp_range *range);
/* Whether no bucket can hold two ranks. Bucket b is items starts[b] to starts[b + 1] - 1. */
bool pp_classifier_finishes(const pp_classifier *classifier, const int64_t *starts);

/* ---- counting.c: integer keys of 8 or 16 bits, without values, need only be counted ---- */

/* The bytes of a table that starts with a count for every key, or 0 if these keys cannot be
 * counted. */
size_t pp_histogram_bytes(const pp_sort_args *args);
void pp_count_keys(const pp_sorter *sorter, const void *keys, int64_t n, int64_t *histogram);
/* Writes places begin to end - 1 of the sorted keys. */
void pp_write_counted(const pp_sorter *sorter, const int64_t *histogram, void *keys, int64_t begin,
                      int64_t end);
/* Those two on the call's threads. Each of the parts has a table, and the first gets their sum. */
void pp_count_in_parts(const pp_sorter *sorter, const void *keys, int64_t n, int64_t parts,
                       int64_t *histograms);
void pp_write_counted_in_parts(const pp_sorter *sorter, const int64_t *histogram, void *keys,
                               int64_t n);

/* ---- wide_values.c ---- */

/* Moves value order[i] to place i, for two or more values of at least 32 bytes. Spoils `order`, and
 * the spare room for as many values. */
void pp_permute_values(const pp_call *call, int threads, char *values, size_t size, uint32_t *order,
                       int64_t n, char *spare);

#endif
