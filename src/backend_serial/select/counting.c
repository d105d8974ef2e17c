/* Selects among integers of 8 or 16 bits from the counting sort's histogram, in one read. */
#include "backend_serial/common/word.h"
#include "backend_serial/select/select.h"

typedef struct counting {
    const pp_ranked *keys;
    pp_sorter sorter;
    int64_t values, parts;
    size_t table_bytes;
    char *tables; /* one for each part, and then their sum in the first */
    void *out;
} counting;

static size_t table_bytes_of(const pp_ranked *keys)
{
    return pp_histogram_bytes(&(pp_sort_args){.key_type = keys->order.key_type});
}

bool pp_can_count(const pp_ranked *keys)
{
    return table_bytes_of(keys) && table_bytes_of(keys) <= keys->n * keys->keys.size;
}

static int64_t *table_of(const counting *c, int64_t part)
{
    return (int64_t *)(c->tables + part * c->table_bytes);
}

static void count_parts(void *argument, pp_part part)
{
    const counting *c = argument;
    const int64_t length = pp_divide_up(c->keys->n, c->parts);
    for (int64_t i = part.begin; i < part.end; i++) {
        const pp_ranked own =
            pp_ranked_part(*c->keys, i * length, pp_min((i + 1) * length, c->keys->n));
        pp_count_keys(&c->sorter, own.keys.data, own.n, table_of(c, i));
    }
}

static void add_tables(void *argument, pp_part part)
{
    const counting *c = argument;
    int64_t *const sum = table_of(c, 0);
    for (int64_t i = 1; i < c->parts; i++) {
        const int64_t *const table = table_of(c, i);
        for (int64_t value = part.begin; value < part.end; value++)
            sum[value] += table[value];
    }
}

/* The tables take no more room than the keys. */
static parprim_status count(counting *c, pp_call *call, int workers, const pp_ranked *keys)
{
    const size_t size = keys->keys.size, table_bytes = table_bytes_of(keys);
    *c = (counting){
        .keys = keys,
        .sorter = {.key_size = size, .leaf = {call, .flip = keys->keys.flip}},
        .values = INT64_C(1) << 8 * size,
        .parts = pp_min(workers, (int64_t)(keys->n * size / table_bytes)),
        .table_bytes = table_bytes,
    };
    c->tables = call->services->scratch(call, c->parts * table_bytes, PARPRIM_MEM_HOST);
    if (!c->tables)
        return PARPRIM_ERR_MEMORY;
    call->parallel_for(call, c->parts, 1, count_parts, c);
    call->parallel_for(call, c->values, pp_divide_up(PP_SELECT_GRAIN, c->parts), add_tables, c);
    return PARPRIM_OK;
}

parprim_status pp_count_nth_elements(pp_call *call, int workers, const pp_nth_args *args)
{
    const pp_ranked keys = pp_ranked_of(args->order, args->keys, args->n);
    counting c;
    PP_TRY(count(&c, call, workers, &keys));
    /* Each count becomes that of the keys before its own. */
    int64_t *const starts = table_of(&c, 0);
    const uint64_t flip = keys.keys.flip;
    for (int64_t rank = 0, before = 0; rank < c.values; rank++) {
        const int64_t own = starts[rank ^ flip];
        starts[rank ^ flip] = before;
        before += own;
    }
    for (int64_t j = 0; j < args->count; j++) {
        uint64_t rank = 0;
        for (uint64_t step = c.values / 2; step; step /= 2)
            rank += starts[(rank + step) ^ flip] <= pp_wanted_place(args, j) ? step : 0;
        pp_set_word(args->out, keys.keys.size, j, rank ^ flip);
    }
    return PARPRIM_OK;
}

static void write_part(void *argument, pp_part part)
{
    const counting *c = argument;
    pp_write_counted(&c->sorter, table_of(c, 0), c->out, part.begin, part.end);
}

parprim_status pp_count_first_keys(pp_call *call, int workers, const pp_partial_sort_args *args)
{
    const pp_ranked keys = pp_ranked_of(args->order, args->keys, args->n);
    counting c;
    PP_TRY(count(&c, call, workers, &keys));
    c.out = args->out_keys;
    call->parallel_for(call, args->k, PP_PASS_GRAIN, write_part, &c);
    return PARPRIM_OK;
}
