/* Runs a user's kernel, or writes a map to an array, as a parallel loop.
 *
 * An index may cost a cycle or a second, so the grain cannot follow from n. It comes from the time
 * that the definition's last run took for each index. */
#include <time.h>

#include "backend_serial/common/map.h"
#include "backend_serial/common/slots.h"
#include "backend_serial/simd/integer.h"

/* Several times what it costs to wake a thread. */
enum { GRAIN_PICOSECONDS = 8 * 1000 * 1000 };

static int64_t nanoseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

static void run_part(void *argument, pp_part part)
{
    const pp_kernel_args *args = argument;
    const parprim_definition *const definition = args->binding->definition;
    void *const out = args->out ? (char *)args->out + part.begin * definition->item.size : NULL;
    const int64_t start = part.begin ? 0 : nanoseconds();
    pp_run_streaming(args->binding, part.end - part.begin, part.begin, part.end, out);
    if (!part.begin)
        __atomic_store_n(definition->state + PP_STATE_PICOSECONDS,
                         1 + (nanoseconds() - start) * 1000 / part.end, __ATOMIC_RELAXED);
}

parprim_status pp_serial_kernel(pp_call *call, const pp_kernel_args *args)
{
    const int64_t cost = (int64_t)__atomic_load_n(
        args->binding->definition->state + PP_STATE_PICOSECONDS, __ATOMIC_RELAXED);
    /* The first indices may be the cheapest, so a long loop is always shared. */
    const int64_t grain = cost ? pp_clamp(GRAIN_PICOSECONDS / cost, 1, PP_PASS_GRAIN / 8) : 1;
    call->parallel_for(call, args->n, grain, run_part, (void *)args);
    return PARPRIM_OK;
}
