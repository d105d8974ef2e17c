/* What the files of the partial sort share. A flat array is one segment. One thread takes a
 * segment of up to the solo limit, and all threads take a large one together. */
#ifndef PP_PARTIAL_SORT_H
#define PP_PARTIAL_SORT_H

#include "backend_serial/common/merge_path.h"
#include "backend_serial/select/select.h"

typedef struct pp_partial_plan {
    pp_call *call;
    const pp_partial_sort_args *args;
    const pp_executor *executor;
    pp_ranked keys;
    pp_segments segments;
    int64_t k; /* no more than the longest segment has */
    int64_t longest, solo_limit;
    int64_t longest_whole; /* that is sorted with no search for candidates */
    int longest_few;       /* for which every pair of keys is compared */
    size_t index_size;     /* 0 without an index */
    bool are_bare;         /* the quicksort takes them */
} pp_partial_plan;

/* One thread sorts fewer keys than this alone, or sees that they are in order. */
enum { PP_LEAST_SORTED_TOGETHER = 2 * PP_SORT_GRAIN };

/* A search for many candidates costs as much as sorting this many more keys, and so does a plan. */
enum { PP_SEARCH_KEYS = 640 };

/* Up to this length, sorting a whole segment is quicker than finding its candidates. Bare keys are
 * dropped at each of the quicksort's steps, and other items only once they are in bins. */
static inline int64_t pp_longest_sorted_whole(bool are_bare, const pp_partial_sort_args *args,
                                              int64_t k)
{
    if (are_bare)
        return 128 * k + 256;
    const int64_t per_wanted = pp_type_size(args->order.key_type) > sizeof(uint32_t) ? 3 : 2;
    const int64_t longest = pp_min(7 * k + 48, per_wanted * k + PP_SEARCH_KEYS);
    /* A leaf without an index takes about half the time. */
    return args->index.size ? longest : pp_max(longest, pp_min(12 * k + 48, 4096));
}

/* Up to this length, comparing every pair of keys is quicker still. */
static inline int pp_longest_few(bool are_bare, const pp_partial_sort_args *args)
{
    if (are_bare)
        return PP_TINY_ITEMS;
    const parprim_type type = args->order.key_type;
    const int longest = args->index.size && args->k <= 4 ? 32 : 16;
    /* The leaf moves a full vector of 64-bit keys by shuffles. */
    const bool prefers_leaf = pp_type_size(type) == sizeof(uint64_t) && args->k >= 12;
    return (int)pp_min(pp_get_select_kernels(type)->few, longest - prefers_leaf);
}

/* What is sorted for a segment: its keys, or candidates among them. */
typedef struct pp_source {
    int64_t segment;
    pp_items items; /* without values, they are the keys from `begin` on */
    int64_t begin, n;
} pp_source;

static inline pp_source pp_whole_segment(const pp_partial_plan *p, int64_t segment)
{
    const int64_t begin = pp_segment_start(&p->segments, segment);
    return (pp_source){segment,
                       {(char *)p->keys.keys.data + begin * p->keys.keys.size, NULL},
                       begin,
                       pp_segment_start(&p->segments, segment + 1) - begin};
}

static inline pp_ranked pp_keys_of_segment(const pp_partial_plan *p, const pp_source *whole)
{
    return pp_ranked_part(p->keys, whole->begin, whole->begin + whole->n);
}

/* Without an index the pointer to values is not null, so that it can be advanced by nothing. */
static inline pp_items pp_carve_selected(const pp_partial_plan *p, pp_carver *carver, int64_t n)
{
    char *keys = pp_carve(carver, n * p->keys.keys.size);
    return (pp_items){keys, pp_carve(carver, n * p->index_size)};
}

/* Writes the indices of candidates that were found among the keys from `begin` on. */
static inline void pp_index_candidates(const pp_partial_plan *p, char *to, const pp_candidates *c,
                                       int64_t begin)
{
    const size_t size = p->index_size;
    const int64_t first = begin + p->args->index.base, count = c->count;
    for (int64_t i = 0; size && i < count; i++)
        pp_set_index(to, size, i, first + c->positions[i]);
}

/* ---- large_segments.c ---- */

/* With fewer keys for each one wanted, a piece's groups and candidates would take much memory. */
enum { PP_LEAST_PIECE_PER_KEY = 256 };

typedef struct pp_large_segments {
    int64_t count;
    pp_source *sources;
} pp_large_segments;

/* Lists them, each with its candidates if it pays to find those. Writes only scratch. */
parprim_status pp_reduce_large_segments(const pp_partial_plan *p, pp_large_segments *large);

#endif
