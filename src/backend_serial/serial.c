/* The serial backend: every call runs on the calling thread. */
#include "backend_serial/serial.h"

#include <stdio.h>
#include <string.h>

#include "backend_serial/simd/float_mode.h"

int pp_serial_for(const pp_call *call, int64_t n, int64_t grain, pp_part_task *task, void *context)
{
    const pp_float_mode mode = pp_enter_float_mode();
    task(context, (pp_part){.end = n});
    pp_leave_float_mode(mode);
    (void)call;
    (void)grain;
    return 1;
}

static int one_thread(const pp_call *call)
{
    (void)call;
    return 1;
}

static parprim_status describe(pp_call *call, char *text, size_t size)
{
    PP_TRY(pp_check_isa(call));
    snprintf(text, size, "1 thread, %s", pp_isa_name());
    return PARPRIM_OK;
}

static parprim_status copy(pp_call *call, void *dst, const void *src, size_t bytes)
{
    (void)call;
    memcpy(dst, src, bytes);
    return PARPRIM_OK;
}

const pp_at_once pp_serial_at_once = {pp_sort_at_once, pp_partial_sort_at_once,
                                      pp_nth_elements_at_once};

const pp_backend *pp_serial_open(const char **why_not)
{
    static const pp_backend serial = {
        PP_SERIAL_VTABLE,
        .parallel_for = pp_serial_for,
        .thread_limit = one_thread,
        .describe = describe,
        .copy = copy,
    };
    (void)why_not;
    return &serial;
}
