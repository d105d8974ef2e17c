/* scatter_reduce's exact sum of floats.
 *
 * A cell of a private table is an estimate (core/estimate.h), so its size and cost do not depend on
 * the range of the values. A second pass adds the items of the unsettled outputs to accumulators.
 * If there are too many outputs for tables, or too many unsettled ones, the items are sorted by
 * their indices and summed as segments.
 */
#include "backend_serial/common/indexed.h"
#include "backend_serial/exact/scatter.h"

/* ---- By sorting ---- */

typedef struct copy_context {
    const pp_scatter_reduce_args *args;
    void *keys, *values;
    size_t key_size;
} copy_context;

/* An index that is outside becomes the bound, and so sorts last. */
static void copy_part(void *argument, pp_part part)
{
    const copy_context ctx = *(const copy_context *)argument;
    const pp_index_array index = ctx.args->index;
    const size_t size = pp_type_size(ctx.args->fold.in_type), index_size = pp_type_size(index.type);
    const uint64_t bound = pp_index_bound(&index);
    pp_map_buffer maps[2];
    for (pp_deposits d = {.end = part.begin}; pp_next_deposits(&d, maps, ctx.args, part.end);) {
        for (int64_t i = d.begin; i < d.end; i++) {
            const uint64_t bin = pp_bin_at(d.index, index_size, index.base, i);
            pp_set_index(ctx.keys, ctx.key_size, i, (int64_t)(bin < bound ? bin : bound));
        }
        memcpy((char *)ctx.values + d.begin * size, (const char *)d.in + d.begin * size,
               (d.end - d.begin) * size);
    }
}

static parprim_status sum_by_sorting(pp_call *call, const pp_scatter_reduce_args *args,
                                     const pp_scatter_team *team)
{
    pp_note_method(call, "sorted deposits");
    const int64_t n = args->index.n, bound = (int64_t)pp_index_bound(&args->index);
    const parprim_type key_type = bound <= UINT32_MAX ? PARPRIM_U32 : PARPRIM_U64;
    const size_t size = pp_type_size(args->fold.in_type), key_size = pp_type_size(key_type);
    const size_t key_bytes = pp_divide_up(n * key_size, PP_CACHE_LINE) * PP_CACHE_LINE;
    char *keys = call->services->scratch(call, key_bytes + n * size, PARPRIM_MEM_HOST);
    if (!keys)
        return PARPRIM_ERR_MEMORY;
    copy_context copy = {args, keys, keys + key_bytes, key_size};
    call->parallel_for(call, n, PP_EXACT_GRAIN, copy_part, &copy);
    PP_TRY(team->sort(call, &(pp_sort_args){key_type, false, keys, copy.values, size, .n = n}));

    int64_t count;
    const pp_runs_args runs = {key_type, keys, .fold.n = n,
                               .counted = {&count, pp_min(n, bound + 1)}};
    pp_exact_segments job = {args->fold, keys, key_size};
    job.fold.in = copy.values;
    PP_TRY(pp_find_runs(call, team->runs, &runs, &job.fold.segments));
    job.fold.segments.count -= pp_index_at(keys, key_size, n - 1) == bound;
    if (job.fold.segments.count)
        pp_sum_segments_in_parallel(call, &job);
    return PARPRIM_OK;
}

/* ---- In private tables ---- */

enum { UNSETTLED_BLOCK = 128 };

/* What becomes of the first table's cells, once the tables are merged. */
typedef struct outcome {
    uint64_t value; /* the result's bits, or the number of an unsettled output's accumulator */
    enum { UNTOUCHED, SETTLED, UNSETTLED } kind;
} outcome;

typedef union merged_cell {
    pp_sum_cell sums;
    outcome outcome;
} merged_cell;

typedef struct sum_context {
    const pp_scatter_reduce_args *args;
    pp_tables tables;
    bool has_doubts[PP_MAX_PARTS]; /* of each table */
    _Atomic int64_t unsettled;
    int64_t (*accumulators)[PP_MARKS_END]; /* of each table, for each unsettled output */
} sum_context;

static merged_cell *cells_of(const sum_context *ctx, int64_t table)
{
    return pp_table(&ctx->tables, table);
}

static double *doubts_of(const sum_context *ctx, int64_t table)
{
    return (double *)(cells_of(ctx, table) + pp_count_cells(&ctx->tables));
}

/* The shares are fixed, so that the same outputs are unsettled in every run. */
static int64_t first_item_of(const pp_tables *tables, int64_t table)
{
    return tables->n / tables->count * table + pp_min(table, tables->n % tables->count);
}

pp_estimate pp_join_cells(const pp_sum_table *table, uint64_t first, uint64_t count)
{
    pp_estimate sum = {-0.0, -0.0, 0};
    for (uint64_t place = first; place < first + count; place++) {
        const pp_sum_cell cell = table->cells[place];
        const double doubt = table->has_doubts ? table->doubts[place] : 0;
        if (pp_bits_of(cell.low) != PP_SIGN_BIT_64)
            pp_estimate_join(&sum, (pp_estimate){cell.high, cell.low, doubt});
    }
    return sum;
}

/* Leaves one cell for each output, at the table's start. */
static void join_copies(pp_sum_table *table, const pp_tables *tables)
{
    const uint64_t copies = 1 << tables->copies_log2;
    for (uint64_t bin = 0; copies > 1 && bin < tables->bins; bin++) {
        const pp_estimate sum = pp_join_cells(table, bin * copies, copies);
        table->cells[bin] = (pp_sum_cell){sum.high, sum.low};
        if (table->has_doubts || sum.doubt != 0)
            pp_doubts_of(table)[bin] = sum.doubt;
    }
}

static void fill_tables(void *argument, pp_part part)
{
    sum_context *ctx = argument;
    pp_tables *const tables = &ctx->tables;
    for (int64_t table = part.begin; table < part.end; table++) {
        pp_sum_table own = {pp_start_table(tables, table), doubts_of(ctx, table),
                            .count = pp_count_cells(tables)};
        pp_map_buffer maps[2];
        pp_deposits d = {.end = first_item_of(tables, table)};
        while (pp_next_deposits(&d, maps, ctx->args, first_item_of(tables, table + 1)))
            pp_get_estimate_items()(&own, tables, ctx->args, &d);
        join_copies(&own, tables);
        ctx->has_doubts[table] = own.has_doubts;
    }
}

/* A block of outputs at a time, so that each table is read in order and no branch is on the data.
 */
static void merge_part(void *argument, pp_part part)
{
    sum_context *ctx = argument;
    const pp_fold_args *fold = &ctx->args->fold;
    for (int64_t first = part.begin, n; first < part.end; first += n) {
        n = pp_min(PP_MERGED_SUMS - first % PP_MERGED_SUMS, part.end - first);
        pp_merged_sums sums;
        for (int i = 0; i < n; i++) {
            sums.high[i] = pp_float_at(fold->out, fold->out_type, first + i);
            sums.low[i] = sums.doubt[i] = 0;
            sums.touched[i] = 0;
        }
        for (int table = 0; table < ctx->tables.count; table++) {
            if (!pp_has_cells(&ctx->tables, table, first))
                continue;
            pp_get_merge_cells()(&sums, &cells_of(ctx, table)[first].sums, n);
            for (int i = 0; ctx->has_doubts[table] && i < n; i++)
                sums.doubt[i] += doubts_of(ctx, table)[first + i];
        }
        for (int i = 0; i < n; i++) {
            const pp_estimate sum = {sums.high[i], sums.low[i], sums.doubt[i]};
            outcome own = {0, sums.touched[i] ? SETTLED : UNTOUCHED};
            if (!pp_settle(sum, fold->out_type, &own.value) && sums.touched[i])
                own = (outcome){(uint64_t)ctx->unsettled++, UNSETTLED};
            cells_of(ctx, 0)[first + i].outcome = own;
        }
    }
}

/* The accumulators may be far too many for the cache. So a block's items are listed first, while
 * the lines that they will change are prefetched. */
static void accumulate_block(const sum_context *ctx, int64_t (*own)[PP_MARKS_END],
                             const pp_deposits *d, int64_t begin, int64_t end)
{
    const pp_index_array *index = &ctx->args->index;
    const size_t index_size = pp_type_size(index->type);
    const merged_cell *const cells = cells_of(ctx, 0);
    int64_t *words[UNSETTLED_BLOCK];
    double items[UNSETTLED_BLOCK];
    int count = 0;
    for (int64_t i = begin; i < end; i++) {
        const uint64_t bin = pp_bin_at(d->index, index_size, index->base, i);
        if (bin >= ctx->tables.bins || cells[bin].outcome.kind != UNSETTLED)
            continue;
        words[count] = own[cells[bin].outcome.value];
        items[count] = pp_float_at(d->in, ctx->args->fold.in_type, i);
        const int limb = pp_term_of(pp_bits_of(items[count])).position / PP_LIMB_BITS;
        pp_prefetch(words[count] + limb, 1);
        pp_prefetch(words[count] + limb + 2, 1);
        pp_prefetch(words[count++] + PP_HAS_ITEM, 1);
    }
    for (int k = 0; k < count; k++)
        pp_add_item(words[k], items[k]);
}

static void accumulate_unsettled(void *argument, pp_part part)
{
    enum { ITEMS_BETWEEN_CARRIES = 1 << 30 };
    const sum_context *ctx = argument;
    const int64_t count = ctx->unsettled;
    pp_map_buffer maps[2];
    for (int64_t table = part.begin; table < part.end; table++) {
        int64_t(*const own)[PP_MARKS_END] = ctx->accumulators + table * count;
        memset(own, 0, count * sizeof *own);
        const int64_t end = first_item_of(&ctx->tables, table + 1);
        for (int64_t at = first_item_of(&ctx->tables, table), stop; at < end; at = stop) {
            stop = pp_min(at + ITEMS_BETWEEN_CARRIES, end);
            for (pp_deposits d = {.end = at}; pp_next_deposits(&d, maps, ctx->args, stop);) {
                for (int64_t i = d.begin; i < d.end; i += UNSETTLED_BLOCK)
                    accumulate_block(ctx, own, &d, i, pp_min(i + UNSETTLED_BLOCK, d.end));
            }
            for (int64_t a = 0; a < count; a++)
                pp_carry(own[a]);
        }
    }
}

static uint64_t round_unsettled(const sum_context *ctx, int64_t bin, int64_t number)
{
    const pp_fold_args *fold = &ctx->args->fold;
    int64_t *const words = ctx->accumulators[number];
    for (int64_t table = 1, count = ctx->unsettled; table < ctx->tables.count; table++)
        for (int w = 0; w < PP_MARKS_END; w++)
            words[w] += ctx->accumulators[table * count + number][w];
    pp_add_item(words, pp_float_at(fold->out, fold->out_type, bin));
    return pp_round_words(words, fold->out_type);
}

static void write_part(void *argument, pp_part part)
{
    const sum_context *ctx = argument;
    const pp_fold_args *fold = &ctx->args->fold;
    for (int64_t bin = part.begin; bin < part.end; bin++) {
        const outcome own = cells_of(ctx, 0)[bin].outcome;
        if (own.kind != UNTOUCHED)
            pp_store_float(fold->out, fold->out_type, bin,
                           own.kind == SETTLED ? own.value
                                               : round_unsettled(ctx, bin, (int64_t)own.value));
    }
}

static parprim_status sum_in_tables(pp_call *call, const pp_scatter_reduce_args *args,
                                    const pp_scatter_team *team, int count)
{
    sum_context ctx = {.args = args};
    PP_TRY(pp_take_tables(call, &ctx.tables, &args->index, count, sizeof(pp_sum_cell),
                          sizeof(double)));
    ctx.tables.blank = PP_SIGN_BIT_64;
    call->parallel_for(call, count, 1, fill_tables, &ctx);
    PP_TRY(pp_check_tables(call, &ctx.tables, &args->index));
    const int64_t bins = (int64_t)ctx.tables.bins;
    call->parallel_for(call, bins, PP_EXACT_GRAIN / 2 / count + 1, merge_part, &ctx);

    /* The accumulators may have a word for each item. */
    const int64_t words = ctx.unsettled * count * PP_MARKS_END;
    if (words > args->index.n)
        return sum_by_sorting(call, args, team);
    if (words) {
        pp_note_method(call, "unsettled outputs");
        ctx.accumulators = call->services->scratch(call, words * sizeof(int64_t), PARPRIM_MEM_HOST);
        if (!ctx.accumulators)
            return PARPRIM_ERR_MEMORY;
        call->parallel_for(call, count, 1, accumulate_unsettled, &ctx);
    }
    call->parallel_for(call, bins, words ? PP_EXACT_GRAIN / PP_MARKS_END : PP_EXACT_GRAIN,
                       write_part, &ctx);
    return PARPRIM_OK;
}

parprim_status pp_scatter_sum(pp_call *call, const pp_scatter_reduce_args *args,
                              const pp_scatter_team *team)
{
    const int tables = pp_count_tables(&args->index, team->workers);
    /* Half of the threads would fill tables more slowly than all of them sort. */
    if (tables && 2 * tables > team->workers)
        return sum_in_tables(call, args, team, tables);
    if (!args->index.skips_outside)
        PP_TRY(pp_validate_indices(call, &args->index));
    return sum_by_sorting(call, args, team);
}
