/* The serial backend: every call runs on the calling thread. */
#include <stdio.h>
#include <string.h>

#include "backend_serial/isa.h"
#include "backend_serial/sort_plan.h"

static parprim_status describe(pp_call *call, char *text, size_t size)
{
    const pp_isa *isa;
    PP_TRY(pp_choose_isa(call, &isa));
    snprintf(text, size, "1 thread, %s", isa->name);
    return PARPRIM_OK;
}

static parprim_status copy(pp_call *call, void *dst, const void *src, size_t bytes)
{
    (void)call;
    memcpy(dst, src, bytes);
    return PARPRIM_OK;
}

const pp_backend *pp_serial_open(const char **why_not)
{
    static const pp_backend serial = {
        .describe = describe,
        .copy = copy,
        .reduce = pp_serial_reduce,
        .scan = pp_serial_scan,
        .counts_to_offsets = pp_serial_counts_to_offsets,
        .sort = pp_serial_sort,
        .argsort = pp_serial_argsort,
        .segmented_sort = pp_serial_segmented_sort,
        .segmented_reduce = pp_serial_segmented_reduce,
        .segmented_scan = pp_serial_segmented_scan,
    };
    (void)why_not;
    return &serial;
}
