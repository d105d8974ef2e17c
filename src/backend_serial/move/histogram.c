/* histogram: counts[k] is how many indices equal k. Nothing is written if any index is outside,
 * unless those are skipped. It is a scatter_reduce of ones. */
#include "backend_serial/move/histogram.h"

#include "backend_serial/exact/scatter_associative.h"

parprim_status pp_histogram(pp_call *call, const pp_histogram_args *args, int workers)
{
    const pp_index_array *index = &args->index;
    const parprim_type type = args->count_size == sizeof(uint32_t) ? PARPRIM_U32 : PARPRIM_U64;
    const pp_scatter_reduce_args ones = {{.op = PARPRIM_SUM, .in_type = type, .out = args->counts},
                                         *index};
    if (!index->limit)
        return index->n && !index->skips_outside ? pp_report_index(call, index, 0) : PARPRIM_OK;
    return index->n ? pp_scatter_associative(call, &ones, workers) : clear_counts(call, &ones);
}

parprim_status pp_serial_histogram(pp_call *call, const pp_histogram_args *args)
{
    return pp_histogram(call, args, 1);
}
