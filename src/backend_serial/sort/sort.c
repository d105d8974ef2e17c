/* The sorts' entry points on one thread, and what they have in common with those on many. A small
 * sort keeps its scratch on the stack, so that a caller can afford a call for each segment inside a
 * parallel loop of its own. */
#include "backend_serial/common/indexed.h"
#include "backend_serial/common/output.h"
#include "backend_serial/sort/scratch.h"

enum {
    /* Values of this size are moved last, after their indices have been sorted in their place. */
    WIDE_VALUE_BYTES = 48,
    /* An array of up to this size stays in a second-level cache while it is sorted. */
    CACHED_BYTES = 1 << 20,
};

typedef struct stack_scratch {
    _Alignas(PP_BUFFER_BYTES) char bytes[PP_SMALL_SCRATCH];
} stack_scratch;

static char *take_memory(pp_call *call, size_t bytes, stack_scratch *stack)
{
    return bytes <= sizeof stack->bytes ? stack->bytes
                                        : call->services->scratch(call, bytes, PARPRIM_MEM_HOST);
}

/* Pairs that are too many for a leaf are distributed first, which can read the keys where they lie.
 */
static bool reads_in_place(pp_sort_plan *plan, const void *keys)
{
    if (plan->args->value_size && plan->longest > PP_MAX_LEAF_ITEMS)
        plan->source = keys;
    return plan->source;
}

/* ---- Sorts with indices as their values ---- */

/* The indices of items from `first` on count up from `base`. Keys are copied if `from` is set. */
typedef struct numbering {
    const pp_sort_args *sort;
    const char *from;
    int64_t first, base;
} numbering;

static void number_part(void *ctx, pp_part part)
{
    const numbering n = *(const numbering *)ctx;
    const size_t size = pp_type_size(n.sort->key_type);
    if (n.from)
        memcpy((char *)n.sort->keys + part.begin * size, n.from + part.begin * size,
               (part.end - part.begin) * size);
    pp_number_indices((char *)n.sort->values + (n.first + part.begin) * n.sort->value_size,
                      n.sort->value_size, n.base + part.begin, part.end - part.begin);
}

static void sort_indices(const pp_sort_plan *plan, const pp_executor *executor, const void *keys,
                         int64_t base)
{
    const pp_call *call = plan->sorter.leaf.call;
    numbering n = {plan->args, keys, plan->first, base};
    call->parallel_for(call, plan->total, PP_SORT_GRAIN, number_part, &n);
    executor->run(plan, executor);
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
    sort_indices(&plan, executor, reads_in_place(&plan, args->keys) ? NULL : args->keys,
                 args->base);
    return PARPRIM_OK;
}

/* A leaf moves values twice, which within the cache costs too much only if they are longer than a
 * line. Not for many short segments, which are promised scratch for only the longest on each
 * thread. */
static bool has_wide_values(const pp_sort_args *args, pp_extent extent, int threads)
{
    const size_t size = args->value_size;
    return size >= WIDE_VALUE_BYTES && extent.last <= UINT32_MAX &&
           extent.longest * size >= (size > PP_CACHE_LINE ? (int)PP_SMALL_SCRATCH : CACHED_BYTES) &&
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
    sort_indices(&plan, executor, NULL, 0);
    pp_permute_values(call, (char *)args->values + extent.first * size, size, order + extent.first,
                      plan.total, plan.memory);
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
    const pp_item_writer *const writer = executor->writer;
    if (writer)
        writer->write(writer->context);
    if (writer && writer->keys && !reads_in_place(&plan, writer->keys))
        pp_copy_in_parts(call, args->keys, writer->keys, args->n * plan.sorter.key_size);
    executor->run(&plan, executor);
    return PARPRIM_OK;
}

/* ---- One thread's work ---- */

/* `next` is as in pp_quicksorter. */
static inline void sort_bare(const pp_sorter *sorter, const pp_range *range, const char *next)
{
    const pp_bare_keys bare = pp_bare_keys_of(sorter, range);
    pp_quicksorter q = {sorter->leaf.call, bare.encoding, next};
    if (!pp_samplesort_pays_alone(bare.n, bare.size))
        sorter->quicksort->sort_keys(&q, bare.keys, bare.n, bare.spare);
    else if (!sorter->classify->in_order(sorter->leaf.flip, bare.keys, bare.n) &&
             !(sorter->leaf.is_narrow && pp_sort_smooth_keys(sorter, range)))
        pp_samplesort(q.call, 1, &bare, sorter->leaf.words);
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

bool pp_serial_sort_at_once(const pp_call *call, parprim_type type, void *keys, int64_t n,
                            bool descending)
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
            : pp_serial_sort_at_once(call, args->key_type, args->keys, args->n, args->descending))
        return PARPRIM_OK;
    return pp_execute_sort(call, args, (pp_extent){0, args->n, args->n}, &flat);
}

parprim_status pp_serial_argsort(pp_call *call, const pp_argsort_args *args)
{
    return pp_execute_argsort(call, args, &flat);
}

parprim_status pp_serial_sort_written(pp_call *call, const pp_sort_args *args,
                                      const pp_item_writer *writer)
{
    return pp_execute_sort(call, args, (pp_extent){0, args->n, args->n},
                           &(pp_executor){1, run_flat, writer});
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
