/* find_ranges: the range and the exceptions of each numeric column, as core/columns/dictionary.h
 * defines them, and the first bad offset of each string column.
 *
 * Each is a parallel reduction. The threads share one lock-free hash table for the exceptions,
 * which they seldom write, since nearly every rank that they look for is already there. */
#include "backend_serial/columns/rows.h"
#include "core/columns/dictionary.h"

typedef struct part_range {
    uint64_t low, high;
    int64_t first_bad;
} part_range;

typedef struct range_context {
    const pp_column *column;
    pp_fences fences;
    part_range parts[PP_MAX_PARTS];
} range_context;

/* ---- Dictionaries ---- */

static uint64_t rank_of_row(const pp_column *column, int64_t row)
{
    switch (pp_type_size(column->type)) {
    case 1: return pp_rank(column->type, ((const uint8_t *)column->data)[row]);
    case 2: return pp_rank(column->type, ((const uint16_t *)column->data)[row]);
    case 4: return pp_rank(column->type, ((const uint32_t *)column->data)[row]);
    default: return pp_rank(column->type, ((const uint64_t *)column->data)[row]);
    }
}

/* Reading the sample in a loop of its own lets its cache misses overlap. */
static int read_sample(const pp_column *column, int64_t n, uint64_t *ranks)
{
    int count = 0;
    for (int i = 0, size = pp_sample_size(n); i < size; i++) {
        const int64_t row = pp_sampled_row(i, size, n);
        ranks[count] = rank_of_row(column, row);
        count += pp_is_valid(column, row);
    }
    return count;
}

static pp_fences quartiles_of(const pp_sample_summary *sample)
{
    const int count = (int)pp_min(sample->distinct, PP_QUARTILE_RANKS);
    uint64_t sorted[PP_QUARTILE_RANKS] = {0};
    for (int i = 0; i < count; i++)
        sorted[pp_count_lesser(sample->ranks, count, i)] = sample->ranks[i];
    return (pp_fences){sorted[count / 4], sorted[count ? count - 1 - count / 4 : 0]};
}

/* Fills in a summary that starts at zero, and returns its quartiles. */
static pp_fences summarise_sample(const pp_column *column, int64_t n, pp_sample_summary *sample)
{
    enum { BITS = 10 };
    uint64_t ranks[PP_MAX_SAMPLES], seen[1 << BITS];
    uint16_t times[1 << BITS] = {0};
    int distinct = 0;
    for (int i = 0, count = read_sample(column, n, ranks); i < count; i++) {
        int bucket = pp_home_bucket(ranks[i], sizeof(uint64_t), BITS);
        while (times[bucket] && seen[bucket] != ranks[i])
            bucket = (bucket + 1) % (1 << BITS);
        const int before = times[bucket]++;
        seen[bucket] = ranks[distinct] = ranks[i];
        distinct += before == 0;
        sample->singles += (before == 0) - (before == 1);
        sample->doubles += (before == 1) - (before == 2);
    }
    sample->distinct = distinct;
    memcpy(sample->ranks, ranks, pp_min(distinct, PP_QUARTILE_RANKS) * sizeof *ranks);
    const pp_fences quartiles = quartiles_of(sample);
    for (int i = 0; i < distinct; i++)
        sample->in_tails += pp_is_in_tail(quartiles, ranks[i]);
    return quartiles;
}

/* Chooses the fences, and empties the dictionary. */
static pp_fences start_dictionary(const pp_column *column, int64_t n, pp_fence_source source)
{
    const pp_dictionary dictionary = column->dictionary;
    pp_sample_summary sample = {0};
    if (source == PP_FENCES_FROM_EXCEPTIONS)
        pp_sample_exceptions(&dictionary, &sample);
    const pp_fences quartiles = source == PP_FENCES_FROM_SAMPLE
                                    ? summarise_sample(column, n, &sample)
                                    : quartiles_of(&sample);
    const pp_fences fences = pp_choose_fences(column, source, &sample, quartiles);
    pp_set_fences(column, fences);
    for (int bucket = 0; bucket < 1 << dictionary.bits; bucket++)
        dictionary.ranks[bucket] = fences.low;
    return fences;
}

static bool has_lesser_rank(const void *ranks, int a, int b)
{
    return ((const uint64_t *)ranks)[a] < ((const uint64_t *)ranks)[b];
}

/* Sorts the entries by rank, sets their positions, and counts them. */
static void finish_dictionary(const pp_column *column, pp_column_range *range)
{
    const pp_dictionary dictionary = column->dictionary;
    range->exceptions = (int)dictionary.header->count;
    range->exceptions_below = (int)dictionary.header->below;
    const int count = 1 + range->exceptions;
    pp_sort_few(dictionary.entries, dictionary.positions, count, has_lesser_rank, dictionary.ranks);
    for (int i = 0; i < count; i++)
        dictionary.positions[dictionary.entries[i]] = (uint16_t)i;
    for (int i = 0; i < count; i++) {
        const int home = pp_home_in(column, dictionary.ranks[dictionary.entries[i]]);
        if (home != dictionary.entries[i])
            dictionary.positions[home] |= PP_COLLIDED;
    }
}

/* ---- Ranges ---- */

static void range_of_numbers(void *argument, pp_part part)
{
    range_context *ctx = argument;
    const pp_rank_kernels *kernels = pp_get_rank_kernels(ctx->column->type);
    pp_fences range = ctx->fences;
    if (range.low == range.high)
        kernels->find_buckets(ctx->column, part);
    else
        range = kernels->find_range(ctx->column, range, part);
    ctx->parts[part.number] = (part_range){range.low, range.high, PP_NONE_BAD};
}

static pp_segments strings_of(const pp_column *column)
{
    return (pp_segments){column->offsets,
                         .type = column->type == PARPRIM_STRING ? PARPRIM_I32 : PARPRIM_I64};
}

static void range_of_strings(void *argument, pp_part part)
{
    range_context *ctx = argument;
    const pp_segments strings = strings_of(ctx->column);
    ctx->parts[part.number] = (part_range){
        .low = pp_segment_start(&strings, part.begin),
        .high = pp_segment_start(&strings, part.end),
        .first_bad =
            pp_get_summarise_offsets()(&strings, INT64_MAX, part.begin, part.end).first_bad,
    };
}

static part_range join_parts(pp_call *call, int64_t n, pp_part_task *task, range_context *ctx)
{
    const int count = call->parallel_for(call, n, PP_PASS_GRAIN / sizeof(uint32_t), task, ctx);
    part_range all = {UINT64_MAX, 0, PP_NONE_BAD};
    for (const part_range *part = ctx->parts; part < ctx->parts + count; part++) {
        all.low = part->low < all.low ? part->low : all.low;
        all.high = part->high > all.high ? part->high : all.high;
        all.first_bad = pp_min(all.first_bad, part->first_bad);
    }
    return all;
}

static pp_column_range find_range(pp_call *call, const pp_column *column, int64_t n,
                                  pp_fence_source source)
{
    range_context ctx;
    ctx.column = column;
    if (pp_is_string(column->type)) {
        const part_range all = join_parts(call, n, range_of_strings, &ctx);
        return (pp_column_range){all.low, all.high,
                                 .first_bad = all.first_bad == PP_NONE_BAD ? -1 : all.first_bad};
    }
    ctx.fences = source == PP_NO_FENCES ? (pp_fences){0, pp_greatest_rank(column->type)}
                                        : start_dictionary(column, n, source);
    const part_range all = join_parts(call, n, range_of_numbers, &ctx);
    pp_column_range range = {all.low, all.high, .is_dictionary = ctx.fences.low == ctx.fences.high};
    range.overflowed = source != PP_NO_FENCES && column->dictionary.header->overflows;
    if (source != PP_NO_FENCES && !range.overflowed)
        finish_dictionary(column, &range);
    return range;
}

parprim_status pp_cpu_find_ranges(pp_call *call, const pp_column *columns, int count, int64_t n,
                                  pp_fence_source source, pp_column_range *ranges)
{
    for (int c = 0; c < count; c++)
        ranges[c] = find_range(call, &columns[c], n, source);
    return PARPRIM_OK;
}
