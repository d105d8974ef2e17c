/* Lays out a sort's scratch memory: spare room for the items, shared tables, then each thread's.
 *
 * The tables that a thread cannot do without are small. The buffers that only add speed are given
 * as far as they fit in a tenth of the arrays' size.
 */
#include "backend_serial/sort/scratch.h"

#include "backend_serial/common/carver.h"

enum {
    /* With its words, a bucket of this size fits a second-level cache. */
    BUCKET_BYTES = 512 << 10,
    /* For 64-bit words. Short bins, which need much room to spare, may take a quarter more. */
    WORDS_PER_ITEM = 2,
    /* Parts beyond one for each thread let fast threads make up for slow ones, but each leaves a
     * ragged end in every bucket. */
    MAX_PARTS_PER_THREAD = 8,
    MIN_PART_BYTES = 2 << 20,
    /* A thread's three tables of starts, and its part of the shared ones. */
    TABLE_BYTES_PER_WAY = (3 + PP_SAMPLED_DEPTH / 2) * sizeof(int64_t),
    /* No thread is left with more than this fraction of its work to do alone at the end. */
    SOLO_DIVISOR = 4,
};

static pp_items carve_items(pp_carver *c, const pp_sorter *sorter, int64_t n)
{
    char *keys = pp_carve(c, n * sorter->key_size);
    return (pp_items){keys, pp_carve(c, n * sorter->leaf.value_size)};
}

static size_t carve_thread(pp_carver c, const pp_sort_plan *plan, pp_sorter *sorter)
{
    const size_t ways = sorter->max_ways;
    sorter->leaf.words = pp_carve(&c, sorter->leaf.word_bytes);
    if (!ways)
        return c.used;
    sorter->starts = pp_carve(&c, (ways + 1) * sizeof *sorter->starts);
    sorter->next = pp_carve(&c, ways * sizeof *sorter->next);

    if (plan->nontemporal)
        sorter->buffers.keys = pp_carve(&c, ways * PP_BUFFER_BYTES);
    if (plan->nontemporal && sorter->leaf.value_size)
        sorter->buffers.values = pp_carve(&c, ways * PP_BUFFER_BYTES);
    return c.used;
}

static size_t thread_bytes(const pp_sort_plan *plan)
{
    pp_sorter sorter = plan->sorter;
    return carve_thread((pp_carver){0}, plan, &sorter);
}

static size_t spare_bytes(const pp_sort_plan *plan)
{
    pp_carver c = {0};
    carve_items(&c, &plan->sorter, plan->spare_items);
    /* With the slack of a leaf's words, which may take all of this room. */
    return c.used ? c.used + pp_carved_bytes(WORDS_PER_ITEM * pp_word_bytes(0)) : 0;
}

static size_t pending_bytes(const pp_sort_plan *plan)
{
    const bool distributes =
        !plan->sorter.quicksort && plan->spare_items && plan->longest > PP_MIN_LEAF_ITEMS;
    return distributes ? pp_carved_bytes(plan->total / PP_MIN_LEAF_ITEMS * sizeof(pp_range)) : 0;
}

static size_t shared_starts_bytes(const pp_sort_plan *plan)
{
    if (plan->sorter.quicksort && plan->parts)
        return pp_carved_bytes(
            pp_samplesort_bytes(plan->longest, plan->sorter.key_size, plan->threads));
    const size_t tables = plan->parts ? plan->parts + PP_SAMPLED_DEPTH : 0;
    return pp_carved_bytes(tables * (plan->sorter.max_ways + 1) * sizeof(int64_t));
}

/* Half of a thread's budget may go to words. */
static void plan_leaves(pp_sort_plan *plan, int64_t budget)
{
    pp_sorter *sorter = &plan->sorter;
    const int64_t least = pp_min(plan->longest, PP_MIN_LEAF_ITEMS);
    const int64_t most = pp_clamp(plan->longest, PP_MIN_LEAF_ITEMS, PP_MAX_LEAF_ITEMS);
    const int64_t bytes = pp_clamp(budget / 2, WORDS_PER_ITEM * pp_word_bytes(least),
                                   WORDS_PER_ITEM * pp_word_bytes(most + most / 4));
    sorter->leaf.word_bytes = bytes;
    sorter->leaf_items =
        (int)pp_min((bytes - pp_word_bytes(0)) / (int64_t)sizeof(uint32_t), PP_MAX_LEAF_ITEMS);
}

/* The other half goes to tables and then, if they fit, to buffers. */
static void plan_distributions(pp_sort_plan *plan, int64_t budget)
{
    pp_sorter *sorter = &plan->sorter;
    const int64_t longest = plan->longest, item_size = pp_item_size(sorter);
    sorter->bucket_goal =
        (int)pp_clamp(BUCKET_BYTES / item_size, sorter->network_goal, sorter->leaf_items / 3);
    const int64_t ways =
        pp_min(pp_divide_up(longest, sorter->bucket_goal), budget / 2 / TABLE_BYTES_PER_WAY);
    sorter->max_ways = (int)pp_clamp(ways, PP_CACHED_WAYS, PP_MAX_WAYS);
    const int64_t parts = longest * item_size / plan->threads / MIN_PART_BYTES;
    if (plan->threads > 1)
        plan->parts = plan->threads * (int)pp_clamp(parts, 1, MAX_PARTS_PER_THREAD);
    plan->nontemporal = true;
    if ((int64_t)(thread_bytes(plan) + shared_starts_bytes(plan) / plan->threads) > budget)
        plan->nontemporal = false;
}

static void plan_stable(pp_sort_plan *plan)
{
    pp_sorter *sorter = &plan->sorter;
    const int64_t leaf_bytes =
        pp_leaf_bytes(plan->longest, sorter->key_type, (int64_t)sorter->leaf.value_size);
    if (leaf_bytes <= PP_SMALL_SCRATCH) {
        plan->spare_items = 0;
        sorter->leaf.word_bytes = leaf_bytes;
        sorter->leaf_items = (int)plan->longest;
        return;
    }
    const int64_t bytes = plan->total * pp_item_size(sorter);
    const size_t for_all = spare_bytes(plan) + pending_bytes(plan);
    const int64_t budget = (bytes + bytes / 10 - (int64_t)for_all) / plan->threads;
    if (plan->threads == 1)
        sorter->whole_spare_bytes = (int64_t)spare_bytes(plan);
    plan_leaves(plan, budget);
    if (plan->longest > PP_MIN_LEAF_ITEMS)
        plan_distributions(plan, budget);
}

/* The quicksort works in place, but floats may need room to set their ties aside. A thread's words
 * are the tables of its own samplesort. */
static void plan_bare(pp_sort_plan *plan)
{
    pp_sorter *sorter = &plan->sorter;
    const int64_t longest_solo = pp_min(plan->longest, plan->solo_limit);
    sorter->quicksort = pp_get_quicksort(sorter->key_size);
    sorter->encoding = pp_encoding_of(sorter->key_type, plan->args->descending);
    if (plan->threads > 1 && plan->longest >= plan->solo_limit)
        plan->parts = plan->threads;
    if (!pp_samplesort_pays_alone(longest_solo, sorter->key_size)) {
        if (!plan->parts && !pp_is_float(sorter->key_type))
            plan->spare_items = 0;
        return;
    }
    /* Leaves gain only where their words are narrower than the keys. */
    sorter->leaf.is_narrow = plan->threads == 1 && sorter->key_size > sizeof(uint32_t);
    if (sorter->leaf.is_narrow)
        plan_stable(plan);
    sorter->leaf.word_bytes = pp_max(
        sorter->leaf.word_bytes, (int64_t)pp_samplesort_bytes(longest_solo, sorter->key_size, 1));
}

void pp_plan_sort(pp_sort_plan *plan, const pp_call *call, const pp_sort_args *args,
                  pp_extent extent, int threads)
{
    const int64_t total = extent.last - extent.first, longest = extent.longest;
    /* Threads' spare rooms do not share a cache line. */
    const int64_t apart = threads > 1 ? (int64_t)pp_carved_bytes(longest) * threads : longest;
    *plan = (pp_sort_plan){
        .sorter.key_type = args->key_type,
        .sorter.keys = pp_get_key_kernels(args->key_type),
        .sorter.classify = pp_get_classify_kernels(args->key_type),
        .sorter.move = pp_get_scatter_kernels(),
        .sorter.sort_leaf = pp_get_sort_leaf(args->key_type),
        .sorter.leaf.call = call,
        .sorter.leaf.flip = pp_kernel_flip(args->key_type, args->descending),
        .sorter.key_size = pp_type_size(args->key_type),
        .sorter.leaf.value_size = args->value_size,
        .sorter.network_goal = pp_network_goal(pp_vector_bytes()),
        .args = args,
        .threads = threads,
        .first = extent.first,
        .total = total,
        .longest = longest,
        .solo_limit = threads > 1
                          ? pp_max(total / threads / SOLO_DIVISOR, 2 * (int64_t)PP_SORT_GRAIN)
                          : longest,
        .spare_items = pp_min(apart, total),
        .spare_per_thread = apart <= total,
    };
    if (pp_are_bare(args->key_type, args->value_size) && pp_quicksort_pays(longest))
        plan_bare(plan);
    else
        plan_stable(plan);
    plan->thread_bytes = thread_bytes(plan);
    plan->bytes = spare_bytes(plan) + pending_bytes(plan) + shared_starts_bytes(plan) +
                  threads * plan->thread_bytes;
}

pp_sorter pp_thread_sorter(const pp_sort_plan *plan, int thread)
{
    pp_sorter sorter = plan->sorter;
    char *memory = plan->memory + plan->bytes - (thread + 1) * plan->thread_bytes;
    carve_thread((pp_carver){.memory = memory}, plan, &sorter);
    sorter.pending = (pp_range *)(plan->memory + spare_bytes(plan));
    return sorter;
}

pp_items pp_spare_room(const pp_sort_plan *plan, int thread, int64_t begin)
{
    const pp_sorter *sorter = &plan->sorter;
    const pp_items spare =
        carve_items(&(pp_carver){.memory = plan->memory}, sorter, plan->spare_items);
    const int64_t place = plan->spare_per_thread ? thread * (int64_t)pp_carved_bytes(plan->longest)
                                                 : begin - plan->first;
    return plan->spare_items ? pp_items_at(sorter, spare, place) : sorter->overflow;
}

pp_range pp_plan_range(const pp_sort_plan *plan, int thread, int64_t begin, int64_t end)
{
    const pp_items home = pp_items_at(&plan->sorter, pp_items_of(plan->args), begin);
    return (pp_range){home, pp_spare_room(plan, thread, begin), home, end - begin,
                      .place = begin - plan->first};
}

int64_t *pp_shared_starts(const pp_sort_plan *plan, int depth)
{
    return (int64_t *)(plan->memory + spare_bytes(plan) + pending_bytes(plan)) +
           (ptrdiff_t)depth * (plan->sorter.max_ways + 1);
}

int64_t *pp_part_starts(const pp_sort_plan *plan, int64_t part)
{
    return pp_shared_starts(plan, PP_SAMPLED_DEPTH + (int)part);
}
