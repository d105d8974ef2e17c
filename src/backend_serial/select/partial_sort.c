/* The partial sorts on the CPU: finds a few candidates for the first k keys of each segment, in the
 * order of their positions, and sorts those stably. This file has the segments that one thread
 * takes alone. */
#include "backend_serial/select/partial_sort.h"

#include <stdatomic.h>

enum {
    /* No thread is left with more than this fraction of its work to do alone at the end. */
    SOLO_DIVISOR = 4,
    /* The upper limit keeps each thread's memory small. */
    LEAST_SOLO_LIMIT = 128 << 10,
    MOST_SOLO_LIMIT = 4 << 20,
    /* With fewer, finding the k-th key is quicker than group minima even on one thread. */
    LEAST_KEYS_PER_WANTED = 32,
    TASKS_PER_WORKER = 16,
    /* A sort of this many may take the memory to make a whole segment one leaf. */
    PLANNED_SEGMENTS = 3,
};

static bool are_bare(const pp_partial_plan *p)
{
    return !p->index_size && p->keys.keys.size >= sizeof(uint32_t);
}

/* Up to this length, sorting a whole segment is quicker than finding its candidates. Keys alone
 * sort several times as fast as keys with indices. */
static int64_t longest_sorted_whole(const pp_partial_plan *p)
{
    if (are_bare(p))
        return 5 * p->k + 256;
    return pp_max(p->k + p->k / 2, pp_min(3 * p->k + 48, 512));
}

/* One thread's memory. Its sort takes a whole segment, or one's candidates. */
typedef struct worker {
    int longest_few; /* for which every pair of keys is compared */
    int64_t longest_whole;
    pp_candidates candidates;
    pp_items items, spare;
    char *indices; /* of a leaf, whose keys are read where they lie */
    pp_sorter sorter;
} worker;

/* Returns the bytes that it needs. `memory` may be null. */
static size_t set_up(worker *w, const pp_partial_plan *p, char *memory)
{
    const int64_t longest = pp_min(p->longest, p->solo_limit);
    w->longest_whole = longest_sorted_whole(p);
    const int64_t room = pp_min(longest, pp_max(w->longest_whole, pp_most_candidates(p->k)));
    w->longest_few = p->keys.kernels->few / (are_bare(p) ? 2 : 1);
    pp_carver carver = {.memory = memory};
    w->items = pp_carve_selected(p, &carver, room);
    w->indices = pp_carve(&carver, pp_min(room, PP_MIN_LEAF_ITEMS) * p->index_size);
    if (longest > w->longest_whole)
        pp_carve_candidates(&w->candidates, &carver, &p->keys, longest, p->k);

    const pp_sort_args sort = pp_sort_of(p, w->items, room);
    pp_sort_plan plan;
    pp_plan_sort(&plan, p->call, &sort, (pp_extent){0, PLANNED_SEGMENTS * room, room}, 1);
    plan.memory = pp_carve(&carver, plan.bytes);
    if (memory) {
        w->sorter = pp_thread_sorter(&plan, 0);
        w->spare = pp_plan_range(&plan, 0, 0, room).spare;
    }
    return carver.used;
}

/* Where segment s's n items are sorted: in an output if it takes them all. */
static pp_items home_for(const pp_partial_plan *p, const worker *w, int64_t s, int64_t n)
{
    const pp_items out = pp_outputs_of(p, s);
    return (pp_items){out.keys && n <= p->k ? out.keys : w->items.keys,
                      out.values && n <= p->k ? out.values : w->items.values};
}

static void finish_output(char *out, const char *sorted, int64_t bytes)
{
    if (!out)
        return;
    pp_prefetch_after(out, bytes);
    if (out != sorted)
        memcpy(out, sorted, bytes);
}

static void sort_and_write(const pp_partial_plan *p, worker *w, int64_t s, pp_items at, int64_t n)
{
    const pp_range range = {at, w->spare, home_for(p, w, s, n), .n = n};
    const pp_items out = pp_outputs_of(p, s);
    w->sorter.origin = range.home.keys;
    pp_sort_alone(&w->sorter, &range);
    finish_output(out.keys, range.home.keys, pp_min(n, p->k) * (int64_t)p->keys.keys.size);
    finish_output(out.values, range.home.values, pp_min(n, p->k) * (int64_t)p->index_size);
}

static void take_whole(const pp_partial_plan *p, worker *w, int64_t s, int64_t begin,
                       const pp_ranked *keys)
{
    pp_items at = {(char *)keys->keys.data, w->indices};
    if (w->sorter.quicksort || keys->n > PP_MIN_LEAF_ITEMS) {
        at = home_for(p, w, s, keys->n);
        memcpy(at.keys, keys->keys.data, keys->n * keys->keys.size);
    }
    pp_number_keys(p, at.values, begin, keys->n);
    sort_and_write(p, w, s, at, keys->n);
}

static void take_candidates(const pp_partial_plan *p, worker *w, int64_t s, int64_t begin,
                            const pp_ranked *keys)
{
    pp_candidates *const c = &w->candidates;
    pp_find_candidates(p->call, c, keys, p->k);
    if (c->count <= keys->kernels->few) {
        keys->kernels->write_few(keys->keys.flip, p->args, s, begin, c->keys, c->positions,
                                 (int)c->count);
        return;
    }
    const pp_items at = home_for(p, w, s, c->count);
    pp_copy_candidates(p, at, c, begin);
    sort_and_write(p, w, s, at, c->count);
}

/* Takes segment s, and if it is very short those like it, up to `last`. Returns the next one. */
static int64_t take_from(const pp_partial_plan *p, worker *w, int64_t s, int64_t last)
{
    const int64_t begin = pp_segment_start(&p->segments, s);
    const pp_ranked keys = pp_ranked_part(p->keys, begin, pp_segment_start(&p->segments, s + 1));
    const int unchecked = (int)pp_min(w->longest_few, PP_FEW_KEYS);
    if (keys.n <= unchecked)
        return keys.kernels->write_short(keys.keys.flip, p->args, &p->segments, s, last, unchecked);
    if (keys.n > p->solo_limit)
        return s + 1;
    if (keys.n <= w->longest_whole)
        pp_prefetch_after(keys.keys.data, keys.n * (int64_t)keys.keys.size);
    if (pp_are_in_order_alone(&keys))
        pp_copy_range(p, pp_outputs_of(p, s), begin, 0, pp_min(p->k, keys.n));
    else if (keys.n <= w->longest_few)
        keys.kernels->write_short(keys.keys.flip, p->args, &p->segments, s, s + 1, w->longest_few);
    else if (keys.n <= w->longest_whole)
        take_whole(p, w, s, begin, &keys);
    else
        take_candidates(p, w, s, begin, &keys);
    return s + 1;
}

typedef struct solo_work {
    const pp_partial_plan *plan;
    char *memory;
    size_t worker_bytes;
    _Atomic int64_t next_step; /* of the merge path */
} solo_work;

static void sort_segments(void *argument, pp_part part)
{
    solo_work *work = argument;
    const pp_partial_plan *p = work->plan;
    const pp_segments *segments = &p->segments;
    const int64_t length = pp_path_length(segments);
    const int64_t steps = pp_divide_up(length, (int64_t)p->team.workers * TASKS_PER_WORKER);
    worker w;
    set_up(&w, p, work->memory + part.begin * work->worker_bytes);
    for (int64_t step; (step = atomic_fetch_add(&work->next_step, steps)) < length;) {
        const int64_t last = pp_path_search(segments, step + steps).segment;
        for (int64_t s = pp_path_search(segments, step).segment; s < last;)
            s = take_from(p, &w, s, last);
    }
}

static parprim_status run(const pp_partial_plan *p)
{
    pp_call *call = p->call;
    pp_large_segments large = {0};
    if (p->longest > p->solo_limit)
        PP_TRY(pp_sort_large_segments(p, &large));
    if (large.count < p->segments.count) {
        const int64_t workers = pp_min(p->team.workers, p->segments.count - large.count);
        worker measured;
        solo_work work = {.plan = p, .worker_bytes = set_up(&measured, p, NULL)};
        work.memory = call->services->scratch(call, workers * work.worker_bytes, PARPRIM_MEM_HOST);
        if (!work.memory)
            return PARPRIM_ERR_MEMORY;
        call->parallel_for(call, workers, 1, sort_segments, &work);
    }
    pp_write_large_segments(p, &large);
    return PARPRIM_OK;
}

parprim_status pp_partial_sort(pp_call *call, const pp_partial_sort_args *args, pp_select_team team)
{
    const int64_t whole[] = {0, args->n};
    pp_partial_plan p = {
        .call = call,
        .args = args,
        .team = team,
        .keys = pp_ranked_of(args->order, args->keys, args->n),
        .segments = args->segments.count ? args->segments : (pp_segments){whole, PARPRIM_I64, 0, 1},
        .longest = args->n,
        .solo_limit = MOST_SOLO_LIMIT,
        .index_size = (size_t)args->index.size,
    };
    if (args->segments.count)
        PP_TRY(pp_validate_offsets(call, &args->segments, args->n, &p.longest));
    p.k = pp_min(args->k, p.longest);
    if (!args->segments.count && !p.index_size && p.k > args->n / LEAST_KEYS_PER_WANTED &&
        pp_can_count(&p.keys) && !pp_are_in_order(call, &p.keys))
        return pp_count_first_keys(call, team.workers, args);
    if (team.workers > 1) {
        /* A segment that is sorted whole has work for all threads sooner. */
        const int64_t least =
            p.longest <= longest_sorted_whole(&p) ? PP_SELECT_GRAIN : LEAST_SOLO_LIMIT;
        p.solo_limit = pp_clamp(pp_path_length(&p.segments) / team.workers / SOLO_DIVISOR, least,
                                MOST_SOLO_LIMIT);
    } else if (p.k > p.longest / LEAST_KEYS_PER_WANTED) {
        p.solo_limit = LEAST_SOLO_LIMIT;
    }
    return p.k ? run(&p) : PARPRIM_OK;
}

parprim_status pp_serial_partial_sort(pp_call *call, const pp_partial_sort_args *args)
{
    return pp_partial_sort(call, args, pp_team_of_one());
}
