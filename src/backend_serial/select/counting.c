/* Selects among integers of 8 or 16 bits from the counting sort's histogram, in one read. */
#include "backend_serial/common/word.h"
#include "backend_serial/select/select.h"

static size_t table_bytes_of(const pp_ranked *keys)
{
    return pp_histogram_bytes(&(pp_sort_args){.key_type = keys->order.key_type});
}

bool pp_can_count(const pp_ranked *keys, int threads)
{
    /* Fewer keys are one leaf, which is quicker if they have few values. */
    return table_bytes_of(keys) && pp_word_bytes(keys->n) > PP_SMALL_SCRATCH &&
           threads * table_bytes_of(keys) <= keys->n * keys->keys.size;
}

static pp_sorter sorter_of(const pp_call *call, const pp_ranked *keys)
{
    return (pp_sorter){.key_size = keys->keys.size, .leaf = {call, .flip = keys->keys.flip}};
}

/* Null if there is no memory. The threads' tables take no more room than the keys. */
static int64_t *histogram_of(pp_call *call, int workers, const pp_ranked *keys)
{
    const pp_sorter sorter = sorter_of(call, keys);
    const size_t bytes = table_bytes_of(keys);
    const int64_t parts = pp_min(workers, (int64_t)(keys->n * keys->keys.size / bytes));
    int64_t *const histograms = call->services->scratch(call, parts * bytes, PARPRIM_MEM_HOST);
    if (histograms)
        pp_count_in_parts(&sorter, keys->keys.data, keys->n, parts, histograms);
    return histograms;
}

parprim_status pp_count_nth_elements(pp_call *call, int workers, const pp_nth_args *args)
{
    const pp_ranked keys = pp_ranked_of(args->order, args->keys, args->n);
    int64_t *const starts = histogram_of(call, workers, &keys);
    if (!starts)
        return PARPRIM_ERR_MEMORY;
    /* Each count becomes that of the keys before its own. */
    const int64_t values = INT64_C(1) << 8 * keys.keys.size;
    const uint64_t flip = keys.keys.flip;
    for (int64_t rank = 0, before = 0; rank < values; rank++) {
        const int64_t own = starts[rank ^ flip];
        starts[rank ^ flip] = before;
        before += own;
    }
    for (int64_t j = 0; j < args->count; j++) {
        uint64_t rank = 0;
        for (uint64_t step = values / 2; step; step /= 2)
            rank += starts[(rank + step) ^ flip] <= pp_wanted_place(args, j) ? step : 0;
        pp_set_word(args->out, keys.keys.size, j, rank ^ flip);
    }
    return PARPRIM_OK;
}

parprim_status pp_count_first_keys(pp_call *call, int workers, const pp_partial_sort_args *args)
{
    const pp_ranked keys = pp_ranked_of(args->order, args->keys, args->n);
    const pp_sorter sorter = sorter_of(call, &keys);
    const int64_t *const histogram = histogram_of(call, workers, &keys);
    if (!histogram)
        return PARPRIM_ERR_MEMORY;
    pp_write_counted_in_parts(&sorter, histogram, args->out_keys, args->k);
    return PARPRIM_OK;
}
