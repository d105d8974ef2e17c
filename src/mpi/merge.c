/* A multiway merge on one thread, which reads and writes memory once. It cuts a slice off the front
 * of the runs, so that nothing left belongs before it, and sorts that within the cache. The vector
 * sort of so few items is quicker than a tournament tree, and serves every type.
 *
 * Each run offers its next `step` items. The least key that follows an offer bounds the slice. So
 * whatever the keys, a slice but the last has from one offer to all, and costs a search of each. */
#include "mpi/merge.h"

#include <string.h>

#include "core/key_order.h"

enum {
    LEAST_SLICE = 2048,
    /* Keeps the searches of all runs a small part of even the shortest slice's cost. */
    STEP_PER_RUN = 4,
    LEAST_SLICES = 4,
    CACHE_LINE = 64,
};

parprim_status pp_mpi_sort_part(const parprim_policy *policy, pp_mpi_order order,
                                const pp_mpi_items *items, int64_t first, int64_t n)
{
    const pp_mpi_array *const keys = &items->arrays[0], *const values = &items->arrays[1];
    if (items->count == 1)
        return parprim_sort_raw(policy, order.key_type, pp_mpi_item(keys, first), n, order.flags);
    return parprim_sort_by_key_raw(policy, order.key_type, pp_mpi_item(keys, first),
                                   values->item_size, pp_mpi_item(values, first), n, order.flags);
}

int64_t pp_mpi_merge_slice(const pp_mpi_call *call, int64_t n)
{
    const int64_t runs = call->group->size, least_step = LEAST_SLICE / runs;
    const int64_t step = least_step > STEP_PER_RUN * runs ? least_step : STEP_PER_RUN * runs;
    return call->policy.threads == 1 && step <= n / LEAST_SLICES / runs ? step * runs : 0;
}

typedef struct merge {
    parprim_type key_type;
    uint64_t flip;
    const pp_mpi_items *from, *to;
    int runs;
    int64_t step, written;
    int64_t *next; /* in each run */
    const int64_t *ends;
} merge;

static uint64_t rank_at(const merge *m, int64_t position)
{
    const void *const keys = m->from->arrays[0].data;
    const size_t size = m->from->arrays[0].item_size;
    uint64_t bits = 0;
    switch (size) {
    case 8: bits = ((const uint64_t *)keys)[position]; break;
    case 4: bits = ((const uint32_t *)keys)[position]; break;
    case 2: bits = ((const uint16_t *)keys)[position]; break;
    default: bits = ((const uint8_t *)keys)[position];
    }
    return pp_rank(m->key_type, bits) ^ m->flip;
}

/* The first key that a slice leaves. Ties go by their run. */
typedef struct bound {
    uint64_t rank;
    int run;
} bound;

static bool is_before(bound a, bound b)
{
    return a.rank < b.rank || (a.rank == b.rank && a.run < b.run);
}

static bound find_bound(const merge *m)
{
    bound least = {UINT64_MAX, m->runs};
    for (int run = 0; run < m->runs; run++) {
        if (m->next[run] + m->step >= m->ends[run])
            continue;
        const bound own = {rank_at(m, m->next[run] + m->step), run};
        least = is_before(own, least) ? own : least;
    }
    return least;
}

/* How much of a run's offer lies before the bound. */
static int64_t count_before(const merge *m, int run, bound b)
{
    int64_t n = pp_mpi_clamp(m->ends[run] - m->next[run], m->step), at = m->next[run];
    if (run == b.run || !n)
        return n;
    if (!b.rank && run > b.run)
        return 0;
    const uint64_t last = b.rank - (run > b.run);
    for (; n > 1; n -= n / 2)
        at += rank_at(m, at + n / 2 - 1) <= last ? n / 2 : 0;
    return at + (rank_at(m, at) <= last) - m->next[run];
}

/* As much again is fetched for the next offer, since the runs are too many streams to be seen. */
static void take(merge *m, int run, int64_t n)
{
    const int64_t coming = pp_mpi_clamp(m->ends[run] - m->next[run] - m->step, n);
    for (int i = 0; i < m->from->count; i++) {
        const size_t size = m->from->arrays[i].item_size;
        const char *const from = pp_mpi_item(&m->from->arrays[i], m->next[run]);
        memcpy(pp_mpi_item(&m->to->arrays[i], m->written), from, n * size);
        for (size_t at = 0; at < coming * size; at += CACHE_LINE)
            __builtin_prefetch(from + m->step * size + at, 0, 2);
    }
    m->next[run] += n;
    m->written += n;
}

void pp_mpi_merge(pp_mpi_call *call, pp_mpi_order order, const pp_mpi_items *to,
                  const pp_mpi_items *runs, int64_t slice)
{
    const pp_mpi_group *const group = call->group;
    merge m = {
        .key_type = order.key_type,
        .flip = order.flags & PARPRIM_DESCENDING ? UINT64_MAX : 0,
        .from = runs,
        .to = to,
        .runs = group->size,
        .step = slice / group->size,
        .next = memcpy(group->send_cuts, group->receive_cuts, group->size * sizeof(int64_t)),
        .ends = group->receive_cuts + 1,
    };
    while (m.written < to->arrays[0].n && !pp_mpi_has_failed(call)) {
        const int64_t first = m.written;
        const bound b = find_bound(&m);
        for (int run = 0; run < m.runs; run++)
            take(&m, run, count_before(&m, run, b));
        PP_MPI_LOCALLY(call, pp_mpi_sort_part(&call->policy, order, to, first, m.written - first));
    }
}
