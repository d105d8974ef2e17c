/* The sorts' entry points on one thread, and what they have in common with those on many. A small
 * sort keeps its scratch on the stack, so that a caller can afford a call for each segment inside a
 * parallel loop of its own. */
#include "backend_serial/common/carver.h"
#include "backend_serial/sort/scratch.h"

enum {
    /* Values of this size are moved last, after their indices have been sorted in their place. */
    WIDE_VALUE_BYTES = 48,
    /* An array of up to this size stays in a second-level cache while it is sorted. */
    CACHED_BYTES = 1 << 20,
    /* Beyond so many such arrays, values cost too much to pass between threads twice. */
    MAX_CACHES = 3,
};

typedef struct stack_scratch {
    _Alignas(PP_BUFFER_BYTES) char bytes[PP_SMALL_SCRATCH];
} stack_scratch;

static char *take_memory(pp_call *call, size_t bytes, stack_scratch *stack)
{
    return bytes <= sizeof stack->bytes ? stack->bytes
                                        : call->services->scratch(call, bytes, PARPRIM_MEM_HOST);
}

/* ---- Sorts with indices as their values ---- */

static void sort_numbered(const pp_sort_plan *plan, const pp_executor *executor, pp_range all,
                          int64_t first_index)
{
    all.is_numbered = true;
    all.first_index = first_index;
    if (executor->threads > 1) {
        executor->sort_together(plan, executor, &all);
    } else {
        const pp_sorter sorter = pp_thread_sorter(plan, 0);
        pp_sort_alone(&sorter, &all);
    }
}

parprim_status pp_execute_argsort(pp_call *call, const pp_argsort_args *args,
                                  const pp_executor *executor)
{
    pp_sort_args sort = {args->key_type, args->descending, .values = args->index,
                         .value_size = args->index_size, .n = args->n};
    pp_sort_plan plan;
    stack_scratch stack;
    pp_plan_sort(&plan, call, &sort, (pp_extent){0, args->n, args->n}, executor->threads);
    plan.memory = take_memory(call, plan.bytes + args->n * plan.sorter.key_size, &stack);
    if (!plan.memory)
        return PARPRIM_ERR_MEMORY;
    sort.keys = plan.memory + plan.bytes;
    pp_range all = pp_plan_range(&plan, 0, 0, args->n);
    all.at.keys = (char *)args->keys;
    sort_numbered(&plan, executor, all, args->base);
    return PARPRIM_OK;
}

static void number_part(void *order, pp_part part)
{
    pp_number_indices((uint32_t *)order + part.begin, sizeof(uint32_t), part.begin,
                      part.end - part.begin);
}

/* A leaf moves values twice, which within the cache costs too much only if they are longer than a
 * line. The caches of a few threads add up. Not for many short segments, which are promised scratch
 * for only the longest on each thread. */
static bool has_wide_values(const pp_sort_args *args, pp_extent extent, int threads)
{
    const size_t size = args->value_size;
    const size_t cached_bytes = (size_t)pp_min(threads, MAX_CACHES) * CACHED_BYTES;
    return size >= WIDE_VALUE_BYTES && extent.last <= UINT32_MAX &&
           extent.longest * size >= (size > PP_CACHE_LINE ? PP_SMALL_SCRATCH : cached_bytes) &&
           extent.longest * threads >= extent.last - extent.first;
}

static parprim_status sort_wide_values(pp_call *call, const pp_sort_args *args, pp_extent extent,
                                       const pp_executor *executor)
{
    pp_sort_args sort = *args;
    pp_sort_plan plan;
    sort.value_size = sizeof(uint32_t);
    pp_plan_sort(&plan, call, &sort, extent, executor->threads);
    /* Once the indices are sorted, the plan's memory is the values' spare room. */
    const size_t size = args->value_size;
    const size_t before =
        pp_divide_up(pp_max((int64_t)plan.bytes, plan.total * (int64_t)size), PP_CACHE_LINE) *
        PP_CACHE_LINE;
    plan.memory =
        call->services->scratch(call, before + extent.last * sizeof(uint32_t), PARPRIM_MEM_HOST);
    if (!plan.memory)
        return PARPRIM_ERR_MEMORY;
    uint32_t *order = sort.values = plan.memory + before;
    if (!args->segments.count) {
        sort_numbered(&plan, executor, pp_plan_range(&plan, 0, 0, args->n), 0);
    } else {
        call->parallel_for(call, plan.total, PP_SORT_GRAIN, number_part, order + extent.first);
        executor->run(&plan, executor);
    }
    pp_permute_values(call, plan.threads, (char *)args->values + extent.first * size, size,
                      order + extent.first, plan.total, plan.memory);
    return PARPRIM_OK;
}

parprim_status pp_execute_sort(pp_call *call, const pp_sort_args *args, pp_extent extent,
                               const pp_executor *executor)
{
    if (has_wide_values(args, extent, executor->threads))
        return sort_wide_values(call, args, extent, executor);
    pp_sort_plan plan;
    stack_scratch stack;
    pp_plan_sort(&plan, call, args, extent, executor->threads);
    plan.memory = take_memory(call, plan.bytes, &stack);
    if (!plan.memory)
        return PARPRIM_ERR_MEMORY;
    executor->run(&plan, executor);
    return PARPRIM_OK;
}

/* ---- One thread's work ---- */

static void sort_many_or_away(const pp_sorter *sorter, const pp_range *range, pp_quicksorter *q)
{
    const pp_bare_keys bare = pp_bare_keys_of(sorter, range);
    if (bare.n * bare.size > CACHED_BYTES && pp_finish_in_order(sorter, range, false))
        return;
    if (!pp_samplesort_pays_alone(bare.n, bare.size))
        pp_quicksort(q, &bare);
    else if (!sorter->leaf.is_narrow || range->dropped > bare.n / 2 ||
             !pp_sort_smooth_keys(sorter, range))
        pp_samplesort(q->call, 1, &bare, sorter->leaf.words);
}

/* `next` is as in pp_quicksorter. */
static inline void sort_bare(const pp_sorter *sorter, const pp_range *range, const char *next)
{
    pp_quicksorter q = {sorter->leaf.call, sorter->encoding, next};
    if (range->at.keys == range->home.keys && !pp_samplesort_pays_alone(range->n, sorter->key_size))
        sorter->quicksort->sort_keys(&q, range->home.keys, range->n, range->spare.keys);
    else
        sort_many_or_away(sorter, range, &q);
}

static inline void sort_alone(const pp_sorter *sorter, const pp_range *range, bool has_next)
{
    const size_t bytes = range->n * sorter->key_size;
    if (sorter->quicksort && range->n > PP_TINY_ITEMS)
        sort_bare(sorter, range,
                  has_next && bytes <= CACHED_BYTES ? range->home.keys + bytes : NULL);
    else if (range->n <= PP_MIN_LEAF_ITEMS)
        sorter->sort_leaf(&sorter->leaf, range);
    else
        pp_sort_range(sorter, range);
}

void pp_sort_alone(const pp_sorter *sorter, const pp_range *range)
{
    const size_t bytes = range->n * sorter->key_size;
    if (range->n == 1)
        pp_send_home(range, sorter->key_size, sorter->leaf.value_size);
    else if (sorter->quicksort)
        sort_bare(sorter, range, bytes <= CACHED_BYTES ? range->at.keys + bytes : NULL);
    else
        sort_alone(sorter, range, false);
}

void pp_sort_segments(const pp_sort_plan *plan, int thread, int64_t first, int64_t last)
{
    const pp_sorter sorter = pp_thread_sorter(plan, thread);
    const pp_segments segments = plan->args->segments;
    const pp_range origin = pp_plan_range(plan, thread, plan->first, plan->first);
    const bool spare_follows = !plan->spare_per_thread && plan->spare_items;
    pp_range range = origin;
    int64_t end = pp_segment_start(&segments, first) - plan->first;
    for (int64_t s = first; s < last; s++) {
        const int64_t begin = end;
        end = pp_segment_start(&segments, s + 1) - plan->first;
        range.n = end - begin;
        if (range.n < 2 || range.n > plan->solo_limit)
            continue;
        const pp_items items = pp_items_at(&sorter, origin.home, begin);
        range.at = items;
        range.home = items;
        range.place = begin;
        if (spare_follows)
            range.spare = pp_items_at(&sorter, origin.spare, begin);
        /* The quicksort does that itself, unless its keys take only a read. */
        if (!sorter.quicksort || range.n <= PP_TINY_ITEMS)
            pp_prefetch_after(items.keys, range.n * sorter.key_size);
        pp_prefetch_after(items.values, range.n * sorter.leaf.value_size);
        sort_alone(&sorter, &range, s + 1 < last);
    }
}

static void run_flat(const pp_sort_plan *plan, const pp_executor *executor)
{
    const pp_sorter sorter = pp_thread_sorter(plan, 0);
    const pp_range all = pp_plan_range(plan, 0, 0, plan->longest);
    const size_t histogram_bytes = pp_histogram_bytes(plan->args);
    if (histogram_bytes && histogram_bytes <= plan->spare_items * sorter.key_size) {
        int64_t *histogram = (int64_t *)all.spare.keys;
        pp_count_keys(&sorter, all.home.keys, all.n, histogram);
        pp_write_counted(&sorter, histogram, all.home.keys, 0, all.n);
    } else if (all.n > 1) {
        sort_alone(&sorter, &all, false);
    }
    (void)executor;
}

static void run_segmented(const pp_sort_plan *plan, const pp_executor *executor)
{
    pp_sort_segments(plan, 0, 0, plan->args->segments.count);
    (void)executor;
}

/* ---- Slots ---- */

static const pp_executor flat = {1, run_flat, NULL}, segmented = {1, run_segmented, NULL};

/* Planning would take longer than the quickest sorts, so these set up only what they need. */
PP_NOINLINE bool sort_short_floats(const pp_quicksort_kernels *kernels, pp_quicksorter *q,
                                   void *keys, int64_t n)
{
    stack_scratch stack;
    kernels->sort_keys(q, keys, n, stack.bytes);
    return true;
}

/* Returns false if the items do not fit. */
PP_NOINLINE bool sort_short_items(const pp_call *call, const pp_sort_args *args)
{
    stack_scratch stack;
    const parprim_type type = args->key_type;
    const int64_t n = args->n;
    if (n > PP_MIN_LEAF_ITEMS ||
        pp_leaf_bytes(n, type, (int64_t)args->value_size) > PP_SMALL_SCRATCH)
        return false;
    const pp_leaf_sorter sorter = {
        .call = call,
        .flip = pp_kernel_flip(type, args->descending),
        .value_size = args->value_size,
        .words = (uint32_t *)stack.bytes,
        .word_bytes = PP_SMALL_SCRATCH,
    };
    const pp_range all = {.at = pp_items_of(args), .home = pp_items_of(args), .n = n};
    return n < 2 || pp_get_sort_leaf(type)(&sorter, &all);
}

PP_INLINE bool sort_bare_at_once(const pp_call *call, parprim_type type, void *keys, int64_t n,
                                 bool descending)
{
    const size_t size = pp_type_size(type);
    const pp_quicksort_kernels *const kernels = pp_get_quicksort(size);
    const pp_encoding encoding = pp_encoding_of(type, descending);
    if (n <= PP_FEW_KEYS && kernels->sort_few(encoding, keys, (int)n))
        return true;
    pp_quicksorter q = {call, encoding, NULL};
    if (pp_is_float(type))
        return n * size <= PP_SMALL_SCRATCH && sort_short_floats(kernels, &q, keys, n);
    if (!pp_quicksort_pays(n) || pp_samplesort_pays_alone(n, size))
        return false;
    kernels->sort_keys(&q, keys, n, NULL);
    return true;
}

bool pp_sort_at_once(const pp_call *call, parprim_type type, void *keys, int64_t n, bool descending)
{
    /* A constant type spares the time to decode it. */
    switch (n > PP_TINY_ITEMS ? type : 0) {
    case PARPRIM_I32: return sort_bare_at_once(call, PARPRIM_I32, keys, n, descending);
    case PARPRIM_U32: return sort_bare_at_once(call, PARPRIM_U32, keys, n, descending);
    case PARPRIM_F32: return sort_bare_at_once(call, PARPRIM_F32, keys, n, descending);
    case PARPRIM_I64: return sort_bare_at_once(call, PARPRIM_I64, keys, n, descending);
    case PARPRIM_U64: return sort_bare_at_once(call, PARPRIM_U64, keys, n, descending);
    case PARPRIM_F64: return sort_bare_at_once(call, PARPRIM_F64, keys, n, descending);
    default: return sort_short_items(call, &(pp_sort_args){type, descending, .keys = keys, .n = n});
    }
}

parprim_status pp_serial_sort(pp_call *call, const pp_sort_args *args)
{
    if (args->value_size
            ? sort_short_items(call, args)
            : pp_sort_at_once(call, args->key_type, args->keys, args->n, args->descending))
        return PARPRIM_OK;
    return pp_execute_sort(call, args, (pp_extent){0, args->n, args->n}, &flat);
}

parprim_status pp_serial_argsort(pp_call *call, const pp_argsort_args *args)
{
    return pp_execute_argsort(call, args, &flat);
}

parprim_status pp_serial_segmented_sort(pp_call *call, const pp_sort_args *args)
{
    pp_extent extent;
    PP_TRY(pp_measure_segments(call, args, &extent));
    return extent.longest < 2 ? PARPRIM_OK : pp_execute_sort(call, args, extent, &segmented);
}

parprim_status pp_measure_segments(pp_call *call, const pp_sort_args *args, pp_extent *extent)
{
    const pp_segments *segments = &args->segments;
    PP_TRY(pp_validate_offsets(call, segments, args->n, &extent->longest));
    extent->first = pp_segment_start(segments, 0);
    extent->last = pp_segment_start(segments, segments->count);
    return PARPRIM_OK;
}
