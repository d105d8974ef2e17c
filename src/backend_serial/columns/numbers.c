/* pack_numbers: appends fields of numeric columns to the word of each tied row.
 *
 * It works a column at a time on a block of words that stays in the L1 cache, as a vectorised query
 * engine does. The codes of nulls are written afterwards, so they cost the other rows nothing. */
#include "backend_serial/columns/rows.h"

typedef struct pack_context {
    const pp_round *round;
    const pp_field *fields;
    int count;
    bool extends;
} pack_context;

void pp_flag_tied_nulls(const pp_column *column, const pp_ties *ties, int64_t begin, int64_t n,
                        uint64_t *nulls)
{
    memset(nulls, 0, PP_ROW_BLOCK / 8);
    if (!column->validity)
        return;
    if (pp_is_first_round(ties)) {
        for (int64_t i = 0; i < n; i += PP_WORD_FLAGS)
            *nulls++ = pp_null_flags(column, begin + i, pp_min(PP_WORD_FLAGS, n - i));
        return;
    }
    for (int64_t i = 0; i < n; i++) {
        const uint64_t is_null = !pp_is_valid(column, pp_tie_item(ties, ties->rows, begin + i));
        nulls[i / PP_WORD_FLAGS] |= is_null << i % PP_WORD_FLAGS;
    }
}

parprim_status pp_number_rows(pp_call *call, const pp_ties *ties)
{
    if (!pp_is_first_round(ties))
        return PARPRIM_OK;
    const parprim_type type = ties->item_size == sizeof(uint32_t) ? PARPRIM_U32 : PARPRIM_U64;
    return pp_serial_sequence(call, &(pp_sequence_args){type, ties->rows, ties->count, 0});
}

/* Appends the field to each word as if no row were null. */
static void append_numbers(const pp_ties *ties, const pp_field *field, int64_t begin, int64_t n,
                           const uint64_t *nulls, uint64_t *words)
{
    const pp_column *column = &field->column;
    const size_t size = pp_type_size(column->type);
    _Alignas(PP_CACHE_LINE) uint64_t gathered[PP_ROW_BLOCK], ranks[PP_ROW_BLOCK];
    const void *numbers = gathered;
    if (pp_is_first_round(ties)) {
        numbers = (const char *)column->data + begin * size;
    } else {
        const pp_indices rows = {ties->rows, ties->item_size, ties->count, .limit = INT32_MAX};
        pp_gather_block(gathered, column->data, size, &rows, begin, n);
    }

    if (field->range.exceptions) {
        pp_get_rank_kernels(column->type)->compact(ranks, field, numbers, nulls, (int)n);
        pp_get_append_numbers()(words, field, size == 8 ? PARPRIM_U64 : PARPRIM_U32, ranks, (int)n);
    } else {
        pp_prefetch((const char *)numbers + n * size, pp_is_first_round(ties) ? n * size : 0);
        pp_get_append_numbers()(words, field, column->type, numbers, (int)n);
    }
}

static void append_field(const pp_ties *ties, const pp_field *field, int64_t begin, int64_t n,
                         uint64_t *words)
{
    uint64_t nulls[PP_ROW_BLOCK / PP_WORD_FLAGS], null_words[PP_ROW_BLOCK];
    uint16_t null_rows[PP_ROW_BLOCK];
    int null_count = 0;
    pp_flag_tied_nulls(&field->column, ties, begin, n, nulls);
    for (int group = 0; group < PP_ROW_BLOCK / PP_WORD_FLAGS; group++) {
        for (uint64_t left = nulls[group]; left; null_count++) {
            const int i = group * PP_WORD_FLAGS + pp_take_flag(&left);
            null_rows[null_count] = (uint16_t)i;
            null_words[null_count] = pp_append_field(words[i], field, 0, false);
        }
    }

    if (pp_reads_buckets(field, pp_is_first_round(ties)))
        pp_get_append_buckets()(words, field, begin, (int)n);
    else if (field->column.data)
        append_numbers(ties, field, begin, n, nulls, words);
    else
        for (int64_t i = 0; i < n; i++)
            words[i] = pp_append_field(words[i], field, 0, true);
    for (int k = 0; k < null_count; k++)
        words[null_rows[k]] = null_words[k];
}

static void pack_part(void *argument, pp_part part)
{
    const pack_context *ctx = argument;
    const pp_round *round = ctx->round;
    _Alignas(PP_CACHE_LINE) uint64_t words[PP_ROW_BLOCK];
    pp_output output;
    pp_open_part(&output, round->words, round->word_size, round->ties.count, part.begin);
    for (int64_t at = part.begin, n; at < part.end; at += n) {
        n = pp_min(PP_ROW_BLOCK, part.end - at);
        for (int64_t i = 0; i < n; i++)
            words[i] = ctx->extends ? pp_index_at(round->words, round->word_size, at + i) : 0;
        for (int f = 0; f < ctx->count; f++)
            append_field(&round->ties, &ctx->fields[f], at, n, words);
        pp_write_integers(&output, round->word_size, words, n);
    }
    pp_close_output(&output);
}

parprim_status pp_cpu_pack_numbers(pp_call *call, const pp_round *round, const pp_field *fields,
                                   int count, bool extends)
{
    pack_context ctx = {round, fields, count, extends};
    call->parallel_for(call, round->ties.count, PP_ROW_GRAIN / count, pack_part, &ctx);
    return extends ? PARPRIM_OK : pp_number_rows(call, &round->ties);
}
