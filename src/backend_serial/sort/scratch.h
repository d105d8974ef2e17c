/* How a sort lays out its scratch memory, and the steps that both CPU backends take with that. */
#ifndef PP_SORT_SCRATCH_H
#define PP_SORT_SCRATCH_H

#include "backend_serial/common/slots.h"
#include "backend_serial/sort/sort.h"

/* What one thread may need however small the sort. A sort that needs no more uses the stack. */
enum { PP_SMALL_SCRATCH = 32 << 10 };

/* Items first to last - 1, in segments of at most `longest`. A flat sort has one. */
typedef struct pp_extent {
    int64_t first, last, longest;
} pp_extent;

typedef struct pp_sort_plan {
    pp_sorter sorter; /* without its memory */
    const pp_sort_args *args;
    int threads;
    int64_t first, total, longest;
    int64_t solo_limit;    /* the most items that one thread sorts alone */
    int64_t spare_items;   /* in all */
    bool spare_per_thread; /* each has room for the longest segment; else each segment has */
    bool nontemporal;
    int parts; /* the most that threads divide a range into, to distribute it together */
    size_t thread_bytes, bytes;
    char *memory; /* for the caller to set: `bytes`, aligned to PP_BUFFER_BYTES */
} pp_sort_plan;

/* ---- scratch.c ---- */

void pp_plan_sort(pp_sort_plan *plan, const pp_call *call, const pp_sort_args *args,
                  pp_extent extent, int threads);

pp_sorter pp_thread_sorter(const pp_sort_plan *plan, int thread);

/* For this thread's sort of the items from `begin` on. */
pp_items pp_spare_room(const pp_sort_plan *plan, int thread, int64_t begin);

/* Items begin to end - 1 of the caller's arrays, with spare room for this thread. */
pp_range pp_plan_range(const pp_sort_plan *plan, int thread, int64_t begin, int64_t end);

/* For a range that threads sort together: room for its buckets' starts, and for each part's. The
 * samplesort of bare keys has its tables at depth 0. */
int64_t *pp_shared_starts(const pp_sort_plan *plan, int depth);
int64_t *pp_part_starts(const pp_sort_plan *plan, int64_t part);

/* ---- sort.c ---- */

/* A backend's way to carry out a plan. */
typedef struct pp_executor {
    int threads;
    void (*run)(const pp_sort_plan *plan, const struct pp_executor *executor);
    /* Sorts one range on all threads. The serial backend has no need of it. */
    void (*sort_together)(const pp_sort_plan *plan, const struct pp_executor *executor,
                          const pp_range *range);
} pp_executor;

/* Validates the offsets. */
parprim_status pp_measure_segments(pp_call *call, const pp_sort_args *args, pp_extent *extent);

/* Each plans, takes the memory, and has the executor sort. */
parprim_status pp_execute_sort(pp_call *call, const pp_sort_args *args, pp_extent extent,
                               const pp_executor *executor);
parprim_status pp_execute_argsort(pp_call *call, const pp_argsort_args *args,
                                  const pp_executor *executor);

/* Sorts a range at depth 0, which is not empty. */
void pp_sort_alone(const pp_sorter *sorter, const pp_range *range);

/* Sorts those of segments first to last - 1 that are within the solo limit. */
void pp_sort_segments(const pp_sort_plan *plan, int thread, int64_t first, int64_t last);

static inline pp_bare_keys pp_bare_keys_of(const pp_sorter *sorter, const pp_range *range)
{
    return (pp_bare_keys){
        sorter->encoding,     sorter->key_size, range->at.keys,
        range->spare.keys,    range->n,         {range->home.keys, pp_kept(range), NULL, 0},
        sorter->overflow.keys};
}

#endif
