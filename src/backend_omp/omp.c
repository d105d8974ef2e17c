/* The OpenMP backend's vtable, and its copy. It is the serial backend with a parallel_for that uses
 * a team, and with slots of its own where threads have to pass results to each other. */
#include <stdio.h>
#include <string.h>

#include "backend_omp/slots.h"
#include "backend_omp/team.h"
#include "backend_serial/common/output.h"
#include "backend_serial/exact/scatter.h"
#include "backend_serial/move/histogram.h"
#include "backend_serial/serial.h"

/* About 10 microseconds, so that a staging chunk of a few MiB has every core. */
enum { COPY_GRAIN = 128 << 10 };

static parprim_status describe(pp_call *call, char *text, size_t size)
{
    PP_TRY(pp_check_isa(call));
    const int threads = pp_thread_limit(call);
    snprintf(text, size, "%d thread%s, %s", threads, threads == 1 ? "" : "s", pp_isa_name());
    return PARPRIM_OK;
}

typedef struct copy_context {
    char *to;
    const char *from;
    int64_t bytes, parts;
} copy_context;

static void copy_part(void *argument, int64_t part, int worker)
{
    const copy_context *ctx = argument;
    const int64_t begin = pp_part_start(ctx->bytes, part, ctx->parts);
    const int64_t end = pp_part_start(ctx->bytes, part + 1, ctx->parts);
    pp_copy_part(ctx->to + begin, ctx->from + begin, end - begin, ctx->bytes);
    (void)worker;
}

/* It cannot fail, since the core stages with it. */
static parprim_status copy(pp_call *call, void *dst, const void *src, size_t bytes)
{
    pp_choose_isa();
    const pp_team team = pp_team_for(call, (int64_t)bytes, COPY_GRAIN);
    copy_context ctx = {dst, src, (int64_t)bytes, team.workers};
    pp_run_tasks(team, ctx.parts, copy_part, &ctx);
    return PARPRIM_OK;
}

static parprim_status histogram(pp_call *call, const pp_histogram_args *args)
{
    return pp_histogram(call, args, pp_team_for(call, args->index.n, PP_EXACT_GRAIN).workers);
}

static parprim_status exact_runs(pp_call *call, const pp_runs_args *args)
{
    return pp_exact_runs(call, args, pp_omp_reduce_by_key);
}

static parprim_status scatter_reduce(pp_call *call, const pp_scatter_reduce_args *args)
{
    const pp_scatter_team team = {pp_team_for(call, args->index.n, PP_EXACT_GRAIN).workers,
                                  pp_omp_sort, pp_omp_reduce_by_key};
    return pp_scatter_reduce(call, args, &team);
}

/* A later initialiser is meant to replace the serial backend's. */
#pragma GCC diagnostic ignored "-Woverride-init"

const pp_backend *pp_omp_open(const char **why_not)
{
    static const pp_backend omp = {
        PP_SERIAL_VTABLE,
        .parallel_for = pp_omp_for,
        .thread_limit = pp_thread_limit,
        .describe = describe,
        .copy = copy,
        .reduce = pp_omp_reduce,
        .scan = pp_omp_scan,
        .segmented_reduce = pp_omp_segmented_reduce,
        .segmented_scan = pp_omp_segmented_scan,
        .exact_runs = exact_runs,
        .scatter_reduce = scatter_reduce,
        .sort = pp_omp_sort,
        .argsort = pp_omp_argsort,
        .segmented_sort = pp_omp_segmented_sort,
        .partial_sort = pp_omp_partial_sort,
        .nth_elements = pp_omp_nth_elements,
        .copy_if = pp_omp_copy_if,
        .reduce_by_key = pp_omp_reduce_by_key,
        .histogram = histogram,
    };
    (void)why_not;
    return &omp;
}
