/* Lays out a sort's scratch memory: spare room for the items, then each thread's tables.
 *
 * The tables that a thread cannot do without are small. The buffers that only add speed are given
 * as far as they fit in a tenth of the arrays' size.
 */
#include "backend_serial/sort_plan.h"

#include "backend_serial/isa.h"
#include "backend_serial/network.h"

enum {
    /* With the bucket that is read into it, this fills a second-level cache. */
    HOT_BYTES = 1 << 20,
    MIN_WAYS = 64,
    ALIGNMENT = PP_BURST_BYTES,
};

/* Hands out parts of a block, or only measures them while there is no block. */
typedef struct carver {
    char *memory;
    size_t used;
} carver;

static size_t aligned(size_t bytes)
{
    return (bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
}

static void *carve(carver *c, size_t bytes)
{
    char *part = c->memory ? c->memory + c->used : NULL;
    c->used += aligned(bytes);
    return part;
}

static pp_items carve_items(carver *c, const pp_sorter *sorter, int64_t n)
{
    char *keys = carve(c, n * sorter->key_size);
    return (pp_items){keys, carve(c, n * sorter->value_size)};
}

static pp_cursors carve_cursors(carver *c, int ways, bool streams)
{
    pp_cursors cursors = {.next = carve(c, ways * sizeof(char *))};
    if (streams) {
        cursors.burst_next = carve(c, ways * sizeof(char *));
        cursors.bursts = carve(c, (size_t)ways * PP_BURST_BYTES);
    }
    return cursors;
}

static size_t carve_thread(carver c, const pp_sort_plan *plan, pp_sorter *sorter)
{
    const int64_t words = pp_min(plan->longest, PP_LEAF_ITEMS) + PP_NETWORK_SLACK;
    sorter->words = carve(&c, words * sizeof *sorter->words);
    if (plan->longest <= PP_LEAF_ITEMS)
        return c.used;
    sorter->counts = carve(&c, (sorter->max_ways + 1) * sizeof *sorter->counts);
    /* Pending ranges are apart, and each is longer than a leaf. */
    sorter->pending = carve(&c, plan->longest / PP_LEAF_ITEMS * sizeof *sorter->pending);
    sorter->key_cursors = carve_cursors(&c, sorter->max_ways, plan->streams);
    if (sorter->value_size)
        sorter->value_cursors = carve_cursors(&c, sorter->max_ways, plan->streams);
    sorter->hot = carve_items(&c, sorter, sorter->hot_items);
    return c.used;
}

static size_t thread_bytes(const pp_sort_plan *plan)
{
    pp_sorter sorter = plan->sorter;
    return carve_thread((carver){0}, plan, &sorter);
}

static size_t spare_bytes(const pp_sort_plan *plan)
{
    carver c = {0};
    carve_items(&c, &plan->sorter, plan->spare_items);
    return c.used;
}

static size_t shared_starts_bytes(const pp_sort_plan *plan)
{
    const bool splits = plan->threads > 1 && plan->longest > PP_LEAF_ITEMS;
    return splits ? aligned((plan->sorter.max_ways + 1) * sizeof(int64_t) * PP_SAMPLED_DEPTH) : 0;
}

static void plan_splits(pp_sort_plan *plan, int64_t total)
{
    pp_sorter *sorter = &plan->sorter;
    const int64_t item_size = (int64_t)(sorter->key_size + sorter->value_size);
    const int64_t room = total * item_size + total * item_size / 10 - (int64_t)spare_bytes(plan);
    sorter->max_ways = (int)pp_clamp(plan->longest / sorter->leaf_goal + 1, MIN_WAYS, PP_MAX_WAYS);
    const int64_t budget = (room - (int64_t)shared_starts_bytes(plan)) / plan->threads;

    plan->streams = plan->longest * item_size > HOT_BYTES;
    if ((int64_t)thread_bytes(plan) > budget)
        plan->streams = false;
    if (plan->spare_per_thread && plan->longest * item_size <= HOT_BYTES)
        return;
    const int64_t left = budget - (int64_t)thread_bytes(plan) - 2 * (int64_t)ALIGNMENT;
    sorter->hot_items = pp_clamp(left, 0, HOT_BYTES) / item_size;
}

void pp_plan_sort(pp_sort_plan *plan, const pp_isa *isa, const pp_sort_args *args, int64_t first,
                  int64_t last, int64_t longest, int threads)
{
    const pp_element_kernels *kernels = &isa->elements[pp_element_of(args->key_type)];
    const size_t key_size = pp_type_size(args->key_type);
    const uint64_t ones = UINT64_MAX >> (64 - 8 * key_size);
    const uint64_t sign = pp_is_signed_integer(args->key_type) ? ones ^ ones >> 1 : 0;
    /* Threads' spare rooms do not share a cache line. */
    const int64_t rows = threads > 1 ? (int64_t)aligned(longest) * threads : longest;
    *plan = (pp_sort_plan){
        .sorter.keys = kernels->keys,
        .sorter.move = isa->move,
        .sorter.sort_leaf = kernels->sort_leaf,
        .sorter.flip = args->descending ? sign ^ ones : sign,
        .sorter.key_size = key_size,
        .sorter.value_size = args->value_size,
        .sorter.leaf_goal = pp_network_goal(isa->vector_bytes),
        .args = args,
        .threads = threads,
        .first = first,
        .longest = longest,
        .spare_items = pp_min(rows, last - first),
        .spare_per_thread = rows <= last - first,
    };
    if (longest > PP_LEAF_ITEMS)
        plan_splits(plan, last - first);
    else if (pp_sorts_in_words(args->key_type, args->value_size))
        plan->spare_items = 0;
    plan->thread_bytes = thread_bytes(plan);
    plan->bytes = spare_bytes(plan) + shared_starts_bytes(plan) + threads * plan->thread_bytes;
}

pp_sorter pp_thread_sorter(const pp_sort_plan *plan, int thread)
{
    pp_sorter sorter = plan->sorter;
    char *memory = plan->memory + plan->bytes - (thread + 1) * plan->thread_bytes;
    carve_thread((carver){.memory = memory}, plan, &sorter);
    return sorter;
}

pp_range pp_row(const pp_sort_plan *plan, int thread, int64_t begin, int64_t end)
{
    const pp_sorter *sorter = &plan->sorter;
    const pp_sort_args *args = plan->args;
    const pp_items items = {args->keys, args->value_size ? args->values : args->keys};
    const pp_items home = pp_items_at(sorter, items, begin);
    const pp_items spare =
        carve_items(&(carver){.memory = plan->memory}, sorter, plan->spare_items);
    const int64_t place =
        plan->spare_per_thread ? thread * (int64_t)aligned(plan->longest) : begin - plan->first;
    return (pp_range){
        .at = home,
        .spare = pp_items_at(sorter, spare, pp_min(place, plan->spare_items)),
        .home = home,
        .n = end - begin,
    };
}

int64_t *pp_shared_starts(const pp_sort_plan *plan, int depth)
{
    return (int64_t *)(plan->memory + spare_bytes(plan)) +
           (ptrdiff_t)depth * (plan->sorter.max_ways + 1);
}
