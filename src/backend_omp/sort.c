/* The sorts on many threads. Bare keys go to the samplesort, which is written for any number of
 * them. Other items are distributed by all threads together, each taking a part, as in a parallel
 * MSD radix sort; then the threads take the buckets one each. A bucket or a segment that is too
 * large for one thread to finish in time is sorted by all again. */
#include "backend_omp/slots.h"
#include "backend_omp/team.h"
#include "backend_serial/common/merge_path.h"
#include "backend_serial/select/select.h"

enum {
    /* Tasks of segments, and buckets, are many so that threads finish together. */
    TASKS_PER_WORKER = 16,
    /* At least; more would have the parts of a small range write to the same cache lines. */
    BUCKETS_PER_WORKER = 8,
    /* An item counts as one for each so many bytes of its value, up to a limit. */
    VALUE_BYTES_PER_WEIGHT = 8,
    MAX_WEIGHT = 4,
};

typedef struct sort_context {
    pp_team team;
    const pp_sort_plan *plan;
} sort_context;

/* ---- A distribution ---- */

typedef struct distribution {
    const sort_context *sort;
    const pp_sorter *sorter; /* thread 0's */
    pp_range range;
    int parts;
    pp_classifier classifier;
    int64_t *starts;
    int kept_ways;
} distribution;

static pp_range part_of(const distribution *ctx, int64_t part)
{
    return pp_range_part(ctx->sorter, &ctx->range, pp_part_start(ctx->range.n, part, ctx->parts),
                         pp_part_start(ctx->range.n, part + 1, ctx->parts));
}

static void count_part(void *argument, int64_t part, int worker)
{
    const distribution *ctx = argument;
    const pp_range p = part_of(ctx, part);
    ctx->sorter->move->count(ctx->sorter, &ctx->classifier, p.at.keys, p.n,
                             pp_part_starts(ctx->sort->plan, part));
    (void)worker;
}

static void scatter_part(void *argument, int64_t part, int worker)
{
    const distribution *ctx = argument;
    const pp_sorter sorter = pp_thread_sorter(ctx->sort->plan, worker);
    const pp_range p = part_of(ctx, part);
    sorter.move->scatter(&sorter, &ctx->classifier, &p, ctx->range.spare,
                         pp_part_starts(ctx->sort->plan, part),
                         pp_scatter_is_nontemporal(&sorter, ctx->range.n));
}

static void send_part_home(void *argument, int64_t part, int worker)
{
    const distribution *ctx = argument;
    const pp_range p = part_of(ctx, part);
    pp_send_home(&p, ctx->sorter->key_size, ctx->sorter->leaf.value_size);
    (void)worker;
}

static int bucket_tasks(const distribution *ctx)
{
    return (int)pp_min(ctx->kept_ways, (int64_t)ctx->sort->team.workers * TASKS_PER_WORKER);
}

static void sort_buckets(void *argument, int64_t task, int worker)
{
    const distribution *ctx = argument;
    const pp_sorter sorter = pp_thread_sorter(ctx->sort->plan, worker);
    const int64_t first = pp_part_start(ctx->kept_ways, task, bucket_tasks(ctx));
    const int64_t last = pp_part_start(ctx->kept_ways, task + 1, bucket_tasks(ctx));
    pp_sort_buckets(&sorter, &ctx->range, ctx->starts + first, (int)(last - first),
                    ctx->sort->plan->solo_limit);
}

static void run_parts(distribution *ctx, pp_task *task)
{
    pp_run_tasks(ctx->sort->team, ctx->parts, task, ctx);
}

/* Within a bucket the parts follow each other, which keeps the sort stable. */
static void place_buckets(const distribution *ctx)
{
    const int ways = ctx->classifier.ways;
    int64_t *starts = ctx->starts;
    for (int b = 0; b < ways; b++)
        starts[b] = 0;
    for (int p = 0; p < ctx->parts; p++) {
        const int64_t *counts = pp_part_starts(ctx->sort->plan, p);
        for (int b = 0; b < ways; b++)
            starts[b] += counts[b];
    }
    for (int b = 1; b < ways; b++)
        starts[b] += starts[b - 1];
    starts[ways] = ctx->range.n;
    for (int p = ctx->parts - 1; p >= 0; p--) {
        int64_t *counts = pp_part_starts(ctx->sort->plan, p);
        for (int b = 0; b < ways; b++)
            counts[b] = starts[b] -= counts[b];
    }
}

static void sort_together(const sort_context *sort, pp_range range)
{
    const pp_sorter sorter = pp_thread_sorter(sort->plan, 0);
    if (range.depth == PP_SAMPLED_DEPTH) {
        pp_sort_range(&sorter, &range);
        return;
    }
    distribution ctx = {
        .sort = sort,
        .sorter = &sorter,
        .range = range,
        .parts = (int)pp_min(sort->plan->parts, range.n * MAX_WEIGHT / PP_SORT_GRAIN),
        .starts = pp_shared_starts(sort->plan, range.depth),
    };
    if (pp_finish_in_order(&sorter, &range, true))
        return;
    if (sorter.quicksort) {
        const pp_bare_keys bare = pp_bare_keys_of(&sorter, &range);
        pp_samplesort(sorter.leaf.call, sort->team.workers, &bare, ctx.starts);
        return;
    }
    const int64_t ways = pp_max(pp_divide_up(range.n, sorter.bucket_goal),
                                pp_min(ctx.parts, sort->team.workers) * BUCKETS_PER_WORKER);
    ctx.classifier = pp_choose_classifier(&sorter, &range, (int)pp_min(ways, PP_MAX_WAYS));
    run_parts(&ctx, count_part);
    place_buckets(&ctx);
    run_parts(&ctx, scatter_part);
    if (pp_classifier_finishes(&ctx.classifier, ctx.starts)) {
        ctx.range = pp_bucket(&sorter, &range, 0, pp_kept(&range));
        run_parts(&ctx, send_part_home);
        return;
    }
    ctx.kept_ways = pp_kept_ways(&range, ctx.starts, ctx.classifier.ways);
    pp_run_tasks(sort->team, bucket_tasks(&ctx), sort_buckets, &ctx);
    for (int b = 0; b < ctx.kept_ways; b++) {
        if (ctx.starts[b + 1] - ctx.starts[b] > sort->plan->solo_limit)
            sort_together(sort, pp_bucket(&sorter, &range, ctx.starts[b], ctx.starts[b + 1]));
    }
}

/* Keys that need only be counted have a histogram for each thread in the spare room. */
static void sort_all(const sort_context *sort)
{
    const pp_sorter *sorter = &sort->plan->sorter;
    const pp_range all = pp_plan_range(sort->plan, 0, 0, sort->plan->longest);
    const size_t histogram_bytes = pp_histogram_bytes(sort->plan->args);
    if (!histogram_bytes || histogram_bytes * sort->team.workers > all.n * sorter->key_size) {
        sort_together(sort, all);
        return;
    }
    int64_t *const histogram = (int64_t *)all.spare.keys;
    pp_count_in_parts(sorter, all.home.keys, all.n, sort->team.workers, histogram);
    pp_write_counted_in_parts(sorter, histogram, all.home.keys, all.n);
}

/* ---- Segments ---- */

static int64_t steps_per_task(const sort_context *sort)
{
    return pp_divide_up(pp_path_length(&sort->plan->args->segments),
                        (int64_t)sort->team.workers * TASKS_PER_WORKER);
}

static void sort_segments(void *argument, int64_t task, int worker)
{
    const sort_context *sort = argument;
    const pp_segments *segments = &sort->plan->args->segments;
    const int64_t steps = steps_per_task(sort);
    pp_sort_segments(sort->plan, worker, pp_path_search(segments, task * steps).segment,
                     pp_path_search(segments, (task + 1) * steps).segment);
}

/* A segment above the limit holds a multiple of it, so only those places need be looked at. */
static void sort_large_segments(const sort_context *sort)
{
    const pp_segments *segments = &sort->plan->args->segments;
    const int64_t limit = sort->plan->solo_limit;
    int64_t previous = -1;
    for (int64_t at = 0; at < pp_path_length(segments); at += limit) {
        const int64_t s = pp_path_search(segments, at).segment;
        const int64_t begin = pp_segment_start(segments, s),
                      end = pp_segment_start(segments, s + 1);
        if (s != previous && end - begin > limit)
            sort_together(sort, pp_plan_range(sort->plan, 0, begin, end));
        previous = s;
    }
}

/* ---- Slots ---- */

typedef struct team_executor {
    pp_executor base;
    pp_team team;
} team_executor;

static sort_context context_of(const pp_sort_plan *plan, const pp_executor *executor)
{
    return (sort_context){((const team_executor *)executor)->team, plan};
}

static void run_flat(const pp_sort_plan *plan, const pp_executor *executor)
{
    const sort_context sort = context_of(plan, executor);
    sort_all(&sort);
}

static void run_segmented(const pp_sort_plan *plan, const pp_executor *executor)
{
    sort_context sort = context_of(plan, executor);
    const int64_t steps = pp_path_length(&plan->args->segments);
    pp_run_tasks(sort.team, pp_divide_up(steps, steps_per_task(&sort)), sort_segments, &sort);
    if (plan->longest > plan->solo_limit)
        sort_large_segments(&sort);
}

static void run_range(const pp_sort_plan *plan, const pp_executor *executor, const pp_range *range)
{
    const sort_context sort = context_of(plan, executor);
    sort_together(&sort, *range);
}

static team_executor executor_for(const pp_call *call, int64_t n)
{
    const pp_team team = pp_team_for(call, n, PP_SORT_GRAIN);
    return (team_executor){{team.workers, run_flat, run_range}, team};
}

parprim_status pp_omp_sort(pp_call *call, const pp_sort_args *args)
{
    /* Fewer items take less time than the threads' meetings, however wide. */
    const int64_t most = args->n < PP_SORT_GRAIN ? 1 : MAX_WEIGHT;
    const int64_t weight = pp_clamp((int64_t)(args->value_size / VALUE_BYTES_PER_WEIGHT), 1, most);
    const team_executor executor = executor_for(call, args->n * weight);
    if (executor.team.workers == 1)
        return pp_serial_sort(call, args);
    return pp_execute_sort(call, args, (pp_extent){0, args->n, args->n}, &executor.base);
}

parprim_status pp_omp_argsort(pp_call *call, const pp_argsort_args *args)
{
    const team_executor executor = executor_for(call, args->n);
    return pp_execute_argsort(call, args, &executor.base);
}

parprim_status pp_omp_segmented_sort(pp_call *call, const pp_sort_args *args)
{
    pp_extent extent;
    PP_TRY(pp_measure_segments(call, args, &extent));
    if (extent.longest < 2)
        return PARPRIM_OK;
    const pp_team team = pp_team_for(call, pp_path_length(&args->segments), PP_SORT_GRAIN);
    const team_executor executor = {{team.workers, run_segmented, NULL}, team};
    return pp_execute_sort(call, args, extent, &executor.base);
}

parprim_status pp_omp_partial_sort(pp_call *call, const pp_partial_sort_args *args)
{
    const team_executor executor = executor_for(call, args->n + args->segments.count);
    return pp_partial_sort(call, args, &executor.base);
}

parprim_status pp_omp_nth_elements(pp_call *call, const pp_nth_args *args)
{
    const team_executor executor = executor_for(call, args->n);
    return pp_nth_elements(call, args, &executor.base);
}
