/* What the two halves of a partial sort share. A flat array is one segment. One thread takes a
 * segment of up to the solo limit, and all threads take a large one together. */
#ifndef PP_PARTIAL_SORT_H
#define PP_PARTIAL_SORT_H

#include "backend_serial/common/element.h"
#include "backend_serial/common/indexed.h"
#include "backend_serial/common/merge_path.h"
#include "backend_serial/select/select.h"

typedef struct pp_partial_plan {
    pp_call *call;
    const pp_partial_sort_args *args;
    pp_select_team team;
    pp_ranked keys;
    pp_segments segments;
    int64_t k; /* no more than the longest segment has */
    int64_t longest, solo_limit;
    size_t index_size; /* 0 without an index */
} pp_partial_plan;

/* Without an index the pointer to values is not null, so that it can be advanced by nothing. */
static inline pp_items pp_carve_selected(const pp_partial_plan *p, pp_carver *carver, int64_t n)
{
    char *keys = pp_carve(carver, n * p->keys.keys.size);
    return (pp_items){keys, pp_carve(carver, n * p->index_size)};
}

static inline pp_items pp_selected_at(const pp_partial_plan *p, pp_items items, int64_t at)
{
    return (pp_items){items.keys + at * p->keys.keys.size, items.values + at * p->index_size};
}

/* Copies candidates that were found among the keys from `begin` on, with their indices. */
static inline void pp_copy_candidates(const pp_partial_plan *p, pp_items to, const pp_candidates *c,
                                      int64_t begin)
{
    const size_t size = p->index_size;
    const int64_t first = begin + p->args->index.base, count = c->count;
    memcpy(to.keys, c->keys, count * p->keys.keys.size);
    for (int64_t i = 0; size && i < count; i++)
        pp_set_index(to.values, size, i, first + c->positions[i]);
}

/* Writes the indices of n keys from `begin` on. */
static inline void pp_number_keys(const pp_partial_plan *p, void *to, int64_t begin, int64_t n)
{
    pp_number_indices(to, p->index_size, begin + p->args->index.base, n);
}

static inline pp_sort_args pp_sort_of(const pp_partial_plan *p, pp_items items, int64_t n)
{
    const pp_sort_order order = p->args->order;
    return (pp_sort_args){order.key_type, order.descending, items.keys,
                          items.values,   p->index_size,    .n = n};
}

/* Where a segment's results go. Either may be null. */
static inline pp_items pp_outputs_of(const pp_partial_plan *p, int64_t segment)
{
    char *const keys = p->args->out_keys, *const index = p->args->index.data;
    const int64_t at = segment * p->args->k;
    return (pp_items){keys ? keys + at * p->keys.keys.size : NULL,
                      p->index_size ? index + at * p->index_size : NULL};
}

/* Copies keys `first` to `last` - 1 of those from `begin` on, and their indices, to the same places
 * in either array that is not null. */
static inline void pp_copy_range(const pp_partial_plan *p, pp_items to, int64_t begin,
                                 int64_t first, int64_t last)
{
    const size_t size = p->keys.keys.size;
    if (to.keys)
        pp_copy_element(to.keys + first * size, p->keys.keys.data + (begin + first) * size,
                        (last - first) * size);
    if (to.values)
        pp_number_keys(p, to.values + first * p->index_size, begin + first, last - first);
}

/* ---- large_segments.c ---- */

/* The candidates of the large segments, packed together and sorted. One in order has none. */
typedef struct pp_large_segments {
    int64_t count;
    int64_t *numbers, *offsets;
    bool *are_in_order;
    pp_items items;
} pp_large_segments;

/* Takes scratch, and writes nothing else unless the call has only one segment. */
parprim_status pp_sort_large_segments(const pp_partial_plan *p, pp_large_segments *large);

void pp_write_large_segments(const pp_partial_plan *p, const pp_large_segments *large);

#endif
