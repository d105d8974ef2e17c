/* The sorts on one thread. A small one keeps its scratch on the stack, so that a caller can afford
 * a call for each row inside a parallel loop of its own. */
#include <string.h>

#include "backend_serial/cache.h"
#include "backend_serial/isa.h"
#include "backend_serial/sort_plan.h"

enum { STACK_BYTES = 32 << 10 };

typedef struct stack_scratch {
    _Alignas(PP_BURST_BYTES) char bytes[STACK_BYTES];
} stack_scratch;

static parprim_status take_memory(pp_call *call, pp_sort_plan *plan, size_t extra_bytes,
                                  stack_scratch *stack)
{
    const size_t bytes = plan->bytes + extra_bytes;
    plan->memory = bytes <= STACK_BYTES ? stack->bytes
                                        : call->services->scratch(call, bytes, PARPRIM_MEM_HOST);
    return plan->memory ? PARPRIM_OK : PARPRIM_ERR_MEMORY;
}

static void sort_all(const pp_sort_plan *plan)
{
    const pp_sorter sorter = pp_thread_sorter(plan, 0);
    const pp_range all = pp_row(plan, 0, 0, plan->longest);
    const size_t tally_bytes = pp_tally_bytes(plan->args);
    if (tally_bytes && tally_bytes <= plan->spare_items * sorter.key_size) {
        int64_t *tally = (int64_t *)all.spare.keys;
        pp_tally_keys(&sorter, all.home.keys, all.n, tally);
        pp_write_tallied(&sorter, tally, all.home.keys, 0, all.n);
    } else {
        pp_sort_range(&sorter, &all);
    }
}

parprim_status pp_serial_sort(pp_call *call, const pp_sort_args *args)
{
    const pp_isa *isa;
    pp_sort_plan plan;
    stack_scratch stack;
    PP_TRY(pp_choose_isa(call, &isa));
    pp_plan_sort(&plan, isa, args, 0, args->n, args->n, 1);
    PP_TRY(take_memory(call, &plan, 0, &stack));
    sort_all(&plan);
    return PARPRIM_OK;
}

/* ---- Argsort ---- */

pp_sort_args pp_argsort_as_sort(const pp_argsort_args *args)
{
    return (pp_sort_args){
        .key_type = args->key_type,
        .descending = args->descending,
        .values = args->index,
        .value_size = args->index_size,
        .n = args->n,
    };
}

void pp_start_argsort(const pp_argsort_args *args, void *keys, int64_t begin, int64_t end)
{
    const size_t size = pp_type_size(args->key_type);
    const int64_t base = args->base;
    memcpy((char *)keys + begin * size, (const char *)args->keys + begin * size,
           (end - begin) * size);
    if (args->index_size == sizeof(uint32_t)) {
        for (int64_t i = begin; i < end; i++)
            ((uint32_t *)args->index)[i] = (uint32_t)(i + base);
    } else {
        for (int64_t i = begin; i < end; i++)
            ((int64_t *)args->index)[i] = i + base;
    }
}

parprim_status pp_serial_argsort(pp_call *call, const pp_argsort_args *args)
{
    const pp_isa *isa;
    pp_sort_plan plan;
    stack_scratch stack;
    pp_sort_args sort = pp_argsort_as_sort(args);
    PP_TRY(pp_choose_isa(call, &isa));
    pp_plan_sort(&plan, isa, &sort, 0, args->n, args->n, 1);
    PP_TRY(take_memory(call, &plan, args->n * plan.sorter.key_size, &stack));
    sort.keys = plan.memory + plan.bytes;
    pp_start_argsort(args, sort.keys, 0, args->n);
    sort_all(&plan);
    return PARPRIM_OK;
}

/* ---- Segments ---- */

void pp_sort_rows(const pp_sort_plan *plan, int thread, int64_t first, int64_t last, int64_t limit)
{
    const pp_sorter sorter = pp_thread_sorter(plan, thread);
    const pp_segments segments = plan->args->segments;
    const pp_range origin = pp_row(plan, thread, plan->first, plan->first);
    const bool spare_follows = !plan->spare_per_thread && plan->spare_items;
    int64_t end = pp_segment_start(&segments, first) - plan->first;
    for (int64_t s = first; s < last; s++) {
        const int64_t begin = end;
        end = pp_segment_start(&segments, s + 1) - plan->first;
        if (end - begin < 2 || end - begin > limit)
            continue;
        const pp_items home = pp_items_at(&sorter, origin.home, begin);
        const pp_items spare = pp_items_at(&sorter, origin.spare, spare_follows ? begin : 0);
        pp_sort_range(&sorter,
                      &(pp_range){.at = home, .spare = spare, .home = home, .n = end - begin});
    }
}

parprim_status pp_serial_segmented_sort(pp_call *call, const pp_sort_args *args)
{
    const pp_segments *segments = &args->segments;
    const pp_isa *isa;
    int64_t longest;
    PP_TRY(pp_choose_isa(call, &isa));
    PP_TRY(pp_check_offsets(call, isa, segments, args->n, &longest));
    if (longest < 2)
        return PARPRIM_OK;

    pp_sort_plan plan;
    stack_scratch stack;
    pp_plan_sort(&plan, isa, args, pp_segment_start(segments, 0),
                 pp_segment_start(segments, segments->count), longest, 1);
    PP_TRY(take_memory(call, &plan, 0, &stack));
    pp_sort_rows(&plan, 0, 0, segments->count, longest);
    return PARPRIM_OK;
}
