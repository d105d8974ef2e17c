/* The partial sorts on the CPU. The sort reads each segment where it lies, and writes its first k
 * items to the outputs. If k is small, it is given only a few candidates for those, in the order of
 * their positions. */
#include "backend_serial/select/partial_sort.h"

#include <stdatomic.h>

enum {
    /* No thread is left with more than this fraction of its work to do alone at the end. */
    SOLO_DIVISOR = 4,
    /* The upper limit keeps each thread's memory small. */
    LEAST_SOLO_LIMIT = PP_LEAST_SAMPLED,
    MOST_SOLO_LIMIT = 4 << 20,
    /* With fewer, finding the k-th key is quicker than group minima even on one thread. */
    LEAST_KEYS_PER_WANTED = 32,
    /* For longer segments the partial quicksort's network prefetches, unless it is hardly used. */
    SHORT_ROW_BYTES = 1024,
    TASKS_PER_WORKER = 16,
    /* A sort of this many may take the memory to make a whole segment one leaf. */
    PLANNED_SEGMENTS = 3,
};

/* ---- The sorts ---- */

typedef struct planned_sort {
    pp_sort_args args;
    pp_sort_plan plan;
} planned_sort;

static pp_sort_args sort_args_of(const pp_partial_plan *p)
{
    return (pp_sort_args){p->args->order.key_type, p->args->order.descending,
                          .value_size = p->index_size};
}

static void plan_sort(planned_sort *s, const pp_partial_plan *p, int64_t longest, int threads)
{
    const int64_t total = threads == 1 ? PLANNED_SEGMENTS * longest : longest;
    s->args = sort_args_of(p);
    pp_plan_sort(&s->plan, p->call, &s->args, (pp_extent){0, total, longest}, threads);
}

static void carve_sort(pp_sort_plan *plan, const pp_partial_plan *p, pp_carver *carver)
{
    const bool overflows = plan->longest > p->k || plan->sorter.quicksort || !p->args->out_keys;
    plan->memory = pp_carve(carver, plan->bytes);
    if (overflows)
        plan->sorter.overflow = pp_carve_selected(p, carver, plan->longest + plan->threads);
}

/* Leaves out the spare room. */
static pp_range range_of(const pp_partial_plan *p, const pp_source *source, pp_items overflow)
{
    const pp_partial_sort_args *args = p->args;
    const int64_t at = source->segment * args->k;
    pp_range range = {source->items, .n = source->n, .dropped = pp_max(source->n - p->k, 0),
                      .is_numbered = p->index_size && !source->items.values,
                      .first_index = source->begin + args->index.base};
    range.home.keys =
        args->out_keys ? (char *)args->out_keys + at * p->keys.keys.size : overflow.keys;
    range.home.values =
        p->index_size ? (char *)args->index.data + at * p->index_size : range.home.keys;
    if (!range.at.values)
        range.at.values = range.dropped && overflow.values ? overflow.values : range.home.values;
    return range;
}

/* ---- One thread's work ---- */

typedef struct solo_work {
    const pp_partial_plan *plan;
    pp_large_segments large;
    int64_t longest_small; /* of the segments that are not large */
    int64_t sort_limit;    /* one thread sorts a large one's source up to this length */
    planned_sort sort;
    char *memory;
    size_t worker_bytes;
    _Atomic int64_t next_step, next_large; /* the first is on the merge path */
} solo_work;

typedef struct worker {
    const pp_partial_plan *plan;
    pp_candidates candidates;
    char *indices; /* of the candidates */
    pp_sort_plan sort;
    pp_sorter sorter;
    pp_items spare;
} worker;

/* Returns the bytes that it needs. `memory` may be null. */
static size_t lay_out(worker *w, const solo_work *work, char *memory)
{
    const pp_partial_plan *p = w->plan = work->plan;
    pp_carver carver = {.memory = memory};
    if (work->longest_small > p->longest_whole) {
        pp_carve_candidates(&w->candidates, &carver, &p->keys, work->longest_small, p->k);
        w->indices = pp_carve(&carver, pp_most_candidates(p->k) * p->index_size);
    }
    w->sort = work->sort.plan;
    carve_sort(&w->sort, p, &carver);
    return carver.used;
}

static void sort_source(const worker *w, const pp_source *source)
{
    pp_range range = range_of(w->plan, source, w->sorter.overflow);
    range.spare = w->spare;
    pp_prefetch_after(range.home.keys, pp_kept(&range) * w->sorter.key_size);
    pp_prefetch_after(range.home.values, pp_kept(&range) * w->plan->index_size);
    pp_sort_alone(&w->sorter, &range);
}

static void take_candidates(worker *w, pp_source source)
{
    const pp_partial_plan *p = w->plan;
    const pp_ranked keys = pp_keys_of_segment(p, &source);
    pp_candidates *const c = &w->candidates;
    if (pp_are_in_order_alone(&keys)) {
        source.n = p->k;
        const pp_range first = range_of(p, &source, w->sorter.overflow);
        pp_send_home(&first, keys.keys.size, p->index_size);
        return;
    }
    pp_find_candidates(p->call, c, &keys, p->k);
    if (c->count <= keys.kernels->few) {
        keys.kernels->write_few(keys.keys.flip, p->args, source.segment, source.begin, c->keys,
                                c->positions, (int)c->count);
        return;
    }
    pp_index_candidates(p, w->indices, c, source.begin);
    sort_source(w, &(pp_source){source.segment, {c->keys, w->indices}, 0, c->count});
}

/* Takes segments that are sorted whole and fit a leaf, with no more ado than a segmented sort.
 * Returns the one that it stops at. */
PP_INLINE int64_t take_leaves(const worker *w, bool are_bare, pp_source first, int64_t last)
{
    const pp_partial_plan *p = w->plan;
    const pp_sorter *sorter = &w->sorter;
    const pp_segments segments = p->segments;
    const int64_t longest = pp_min(p->longest_whole, PP_MIN_LEAF_ITEMS);
    const size_t size = sorter->key_size, index_size = p->index_size;
    const size_t key_stride = p->args->out_keys ? p->args->k * size : 0;
    const pp_partial_kernels *const partial = pp_get_partial(size);
    pp_quicksorter q = {p->call, sorter->encoding, NULL};
    pp_range range = range_of(p, &first, sorter->overflow);
    range.spare = w->spare;
    for (int64_t s = first.segment, end = first.begin + first.n;;) {
        const int64_t n = range.n, kept = pp_min(n, p->k);
        if (!are_bare || n * size <= SHORT_ROW_BYTES || 4 * kept <= n) {
            pp_prefetch_after(range.at.keys, n * size);
        }
        q.next = range.at.keys + n * size;
        if (are_bare) {
            partial->select_keys(&q, range.at.keys, n, &(pp_wanted){range.home.keys, kept, NULL, 0},
                                 sorter->overflow.keys, range.spare.keys);
        } else {
            pp_prefetch_after(range.home.keys, kept * size);
            pp_prefetch_after(range.home.values, kept * index_size);
            range.dropped = n - kept;
            sorter->sort_leaf(&sorter->leaf, &range);
        }
        if (++s == last)
            return s;
        range.n = pp_segment_start(&segments, s + 1) - end;
        if (range.n <= p->longest_few || range.n > longest)
            return s;
        end += range.n;
        range.at.keys += n * size;
        range.first_index += n;
        range.home.keys += key_stride;
        range.home.values += p->args->k * index_size;
    }
}

/* Takes segment s, and if it is short those like it, up to `last`. Returns the next one. */
static int64_t take_from(worker *w, int64_t s, int64_t last)
{
    const pp_partial_plan *p = w->plan;
    const pp_source source = pp_whole_segment(p, s);
    if (source.n <= p->longest_few)
        return p->keys.kernels->write_short(p->keys.keys.flip, p->args, &p->segments, s, last,
                                            p->longest_few);
    if (source.n <= pp_min(p->longest_whole, PP_MIN_LEAF_ITEMS))
        return w->sorter.quicksort ? take_leaves(w, true, source, last)
                                   : take_leaves(w, false, source, last);
    if (source.n > p->solo_limit)
        return s + 1;
    if (source.n <= p->longest_whole)
        sort_source(w, &source);
    else
        take_candidates(w, source);
    return s + 1;
}

static void work_alone(void *argument, pp_part part)
{
    solo_work *work = argument;
    const pp_segments *segments = &work->plan->segments;
    const int64_t length = work->longest_small ? pp_path_length(segments) : 0;
    const int threads = work->plan->executor->threads;
    const int64_t steps = pp_divide_up(length, threads > 1 ? threads * TASKS_PER_WORKER : 1);
    worker w;
    lay_out(&w, work, work->memory + part.begin * work->worker_bytes);
    w.sorter = pp_thread_sorter(&w.sort, 0);
    w.spare = pp_spare_room(&w.sort, 0, 0);
    for (int64_t i; (i = atomic_fetch_add(&work->next_large, 1)) < work->large.count;) {
        if (work->large.sources[i].n <= work->sort_limit)
            sort_source(&w, &work->large.sources[i]);
    }
    for (int64_t step; (step = atomic_fetch_add(&work->next_step, steps)) < length;) {
        const int64_t last = pp_path_search(segments, step + steps).segment;
        for (int64_t s = pp_path_search(segments, step).segment; s < last;)
            s = take_from(&w, s, last);
    }
}

/* ---- All threads ---- */

/* Plans what threads sort alone, and returns how many of them have such work. */
static int64_t plan_alone(solo_work *work)
{
    const pp_partial_plan *p = work->plan;
    const pp_large_segments *large = &work->large;
    const int threads = p->executor->threads;
    int64_t segments = p->segments.count - large->count, total = 0;
    work->longest_small = segments ? pp_min(p->longest, p->solo_limit) : 0;
    for (int64_t i = 0; i < large->count; i++)
        total += large->sources[i].n;
    work->sort_limit =
        threads > 1 ? pp_max(total / threads / SOLO_DIVISOR, PP_LEAST_SORTED_TOGETHER) : total;
    int64_t longest =
        pp_min(work->longest_small, pp_max(p->longest_whole, pp_most_candidates(p->k)));
    for (int64_t i = 0; i < large->count; i++) {
        if (large->sources[i].n <= work->sort_limit) {
            longest = pp_max(longest, large->sources[i].n);
            segments++;
        }
    }
    if (segments) {
        plan_sort(&work->sort, p, longest, 1);
        work->worker_bytes = lay_out(&(worker){0}, work, NULL);
    }
    return pp_min(segments, threads);
}

/* The sorts on all threads come last, so they can have the same memory. */
static parprim_status run(const pp_partial_plan *p)
{
    pp_call *call = p->call;
    pp_large_segments large = {0};
    if (p->longest > p->solo_limit)
        PP_TRY(pp_reduce_large_segments(p, &large));
    solo_work work = {.plan = p, .large = large};
    const int64_t workers = plan_alone(&work);
    int64_t longest = 0;
    for (int64_t i = 0; i < large.count; i++)
        longest = pp_max(longest, large.sources[i].n);
    planned_sort together;
    pp_carver measure = {0};
    if (longest > work.sort_limit) {
        plan_sort(&together, p, longest, p->executor->threads);
        carve_sort(&together.plan, p, &measure);
    }
    work.memory = call->services->scratch(
        call, pp_max(workers * (int64_t)work.worker_bytes, (int64_t)measure.used),
        PARPRIM_MEM_HOST);
    if (!work.memory)
        return PARPRIM_ERR_MEMORY;
    if (workers)
        call->parallel_for(call, workers, 1, work_alone, &work);
    for (int64_t i = 0; i < large.count; i++) {
        if (large.sources[i].n <= work.sort_limit)
            continue;
        carve_sort(&together.plan, p, &(pp_carver){.memory = work.memory});
        pp_range range = range_of(p, &large.sources[i], together.plan.sorter.overflow);
        range.spare = pp_spare_room(&together.plan, 0, 0);
        p->executor->sort_together(&together.plan, p->executor, &range);
    }
    return PARPRIM_OK;
}

parprim_status pp_partial_sort(pp_call *call, const pp_partial_sort_args *args,
                               const pp_executor *executor)
{
    const int64_t whole[] = {0, args->n};
    const bool is_flat = !args->segments.count;
    if (is_flat && pp_partial_sort_at_once(call, args))
        return PARPRIM_OK;
    pp_partial_plan p = {
        .call = call,
        .args = args,
        .executor = executor,
        .keys = pp_ranked_of(args->order, args->keys, args->n),
        .segments = is_flat ? (pp_segments){whole, PARPRIM_I64, 0, 1} : args->segments,
        .longest = args->n,
        .solo_limit = MOST_SOLO_LIMIT,
        .index_size = (size_t)args->index.size,
    };
    if (!is_flat)
        PP_TRY(pp_validate_offsets(call, &args->segments, args->n, &p.longest));
    p.k = pp_min(args->k, p.longest);
    if (!p.k)
        return PARPRIM_OK;
    p.are_bare = pp_are_bare(args->order.key_type, p.index_size) && pp_quicksort_pays(p.longest);
    p.longest_whole = pp_longest_sorted_whole(p.are_bare, args, p.k);
    p.longest_few = pp_longest_few(p.are_bare, args);
    /* Only the candidates of pieces are found sooner than a histogram is. */
    if (is_flat && !p.index_size && p.k > args->n / executor->threads / PP_LEAST_PIECE_PER_KEY &&
        pp_can_count(&p.keys, executor->threads))
        return pp_count_first_keys(call, executor->threads, args);
    if (executor->threads > 1) {
        /* A segment that is sorted whole has work for all threads sooner. So has one whose
         * candidates may be a thread's share. */
        const bool is_sorted =
            p.longest <= pp_max(p.longest_whole, pp_most_candidates(p.k) * executor->threads);
        const int64_t least = is_sorted ? PP_LEAST_SORTED_TOGETHER : LEAST_SOLO_LIMIT;
        p.solo_limit = pp_clamp(pp_path_length(&p.segments) / executor->threads / SOLO_DIVISOR,
                                least, MOST_SOLO_LIMIT);
    } else if (p.k > p.longest / LEAST_KEYS_PER_WANTED) {
        p.solo_limit = LEAST_SOLO_LIMIT;
    }
    return run(&p);
}

parprim_status pp_serial_partial_sort(pp_call *call, const pp_partial_sort_args *args)
{
    return pp_partial_sort(call, args, &(pp_executor){.threads = 1});
}
