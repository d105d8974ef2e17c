/* pack_strings: gives each tied row the word of its string, as core/columns/words.h defines it.
 *
 * Tied rows lie anywhere in memory, so a block of them takes two loops with software prefetching:
 * the first reads the offsets, and the second reads the bytes and makes the words. */
#include "backend_serial/columns/strings.h"

/* Comparing so many bytes takes about as long as making a word. */
enum { BYTES_PER_ROW_OF_WORK = 32 };

static inline uint64_t rest_word(const pack_context *ctx, span string, span pivot)
{
    const int64_t length = string.end - string.begin, pivot_length = pivot.end - pivot.begin;
    const int64_t lcp = common_prefix(ctx, string.begin, pivot.begin,
                                      pp_min(pp_min(length, pivot_length), PP_MAX_LCP));
    const uint64_t bytes = bytes_at(ctx, string.begin + lcp);
    const bool is_greater = bytes >> 56 > bytes_at(ctx, pivot.begin + lcp) >> 56;
    const bool is_above = (lcp < length) & ((lcp == pivot_length) | is_greater);
    return pp_rest_word(ctx->column, lcp, is_above, bytes, length - lcp);
}

/* ---- Blocks ---- */

static inline int64_t depth_of(const pp_round *round, int64_t i)
{
    const pp_ties *ties = &round->ties;
    return round->kind == PP_STRING_START ? 0 : ties->depths[pp_tie_item(ties, ties->runs, i)];
}

/* Finds n strings, which include those that the next loop only prefetches. Those past the last row
 * are empty. */
static void find_strings(const pack_context *ctx, int64_t begin, int64_t n, span *strings)
{
    const pp_ties *ties = &ctx->round->ties;
    const char *offsets = ctx->column->offsets;
    const size_t size = offset_size(ctx->column);
    for (int64_t i = begin; i < begin + n; i++) {
        if (i >= ties->count) {
            *strings++ = (span){ctx->last_offset, ctx->last_offset};
        } else if (pp_is_first_round(ties)) {
            *strings++ = string_of(ctx, i, 0);
        } else {
            const int64_t later = pp_min(i + LEAD, ties->count - 1);
            pp_prefetch(offsets + pp_tie_item(ties, ties->rows, later) * size, 1);
            *strings++ = string_of(ctx, pp_tie_item(ties, ties->rows, i), depth_of(ctx->round, i));
        }
    }
}

static void pack_starts(const pack_context *ctx, int64_t n, const span *strings, uint64_t *words)
{
    const pp_column *column = ctx->column;
    for (int64_t i = 0; i < n; i++) {
        prefetch_string(ctx, strings[i + LEAD], 0);
        words[i] = pp_start_word(column, bytes_at(ctx, strings[i].begin),
                                 strings[i].end - strings[i].begin);
    }
}

static void pack_nulls(const pack_context *ctx, int64_t begin, int64_t n, uint64_t *words)
{
    uint64_t nulls[PP_ROW_BLOCK / PP_WORD_FLAGS];
    pp_flag_tied_nulls(ctx->column, &ctx->round->ties, begin, n, nulls);
    for (int group = 0; group < PP_ROW_BLOCK / PP_WORD_FLAGS; group++)
        while (nulls[group])
            words[group * PP_WORD_FLAGS + pp_take_flag(&nulls[group])] = pp_null_word(ctx->column);
}

static void pack_rests(const pack_context *ctx, int64_t begin, int64_t n, const span *strings,
                       uint64_t *words)
{
    const pp_ties *ties = &ctx->round->ties;
    for (int64_t i = 0, run = pp_tie_item(ties, ties->runs, begin); i < n; run++) {
        const int64_t start = pp_tie_item(ties, ties->starts, run);
        const int64_t end = pp_tie_item(ties, ties->starts, run + 1), depth = ties->depths[run];
        const int64_t stop = pp_min(end - begin, n);
        const int64_t pivot_row = pp_tie_item(ties, ties->rows, pp_pivot(start, end, depth));
        const span pivot = string_of(ctx, pivot_row, depth);
        for (; i < stop; i++) {
            prefetch_string(ctx, strings[i + LEAD], PP_CACHE_LINE - 7);
            words[i] = rest_word(ctx, strings[i], pivot);
        }
    }
}

static void pack_part(void *argument, pp_part part)
{
    const pack_context *given = argument;
    /* Copies that no store can alias. */
    const pp_round round = *given->round;
    const pp_column column = *given->column;
    const pack_context ctx = {&round, &column, given->last_offset, given->search};
    span strings[PP_ROW_BLOCK + PREFIXED_LEAD] = {0};
    const bool is_prefixed = pp_skips_prefixes(round.prefixes);
    pp_output output;
    pp_open_part(&output, round.words, sizeof(uint64_t), round.ties.count, part.begin);
    for (int64_t at = part.begin, n; at < part.end; at += n) {
        n = pp_min(PP_ROW_BLOCK, part.end - at);
        find_strings(&ctx, at, n + (is_prefixed ? PREFIXED_LEAD : LEAD), strings);
        uint64_t *const words = pp_next_block(&output);
        if (round.kind == PP_STRING_REST)
            pack_rests(&ctx, at, n, strings, words);
        else if (is_prefixed)
            pp_get_pack_prefixed_starts()(&ctx, n, strings, words);
        else
            pack_starts(&ctx, n, strings, words);
        if (round.kind == PP_STRING_START)
            pack_nulls(&ctx, at, n, words);
        pp_write_block(&output, n * sizeof(uint64_t));
    }
    pp_close_output(&output);
}

/* A few long strings are as much work as many short ones, so the length of one tied string decides
 * how many rows make a part. */
static int64_t grain_for(const pack_context *ctx)
{
    const pp_ties *ties = &ctx->round->ties;
    const int64_t grain = PP_ROW_GRAIN / 4;
    if (ctx->round->kind == PP_STRING_START && !pp_skips_prefixes(ctx->round->prefixes))
        return grain;
    const span sample = string_of(ctx, pp_tie_item(ties, ties->rows, ties->count / 2), 0);
    const int64_t bytes = pp_min(sample.end - sample.begin, PP_MAX_LCP);
    return pp_divide_up(grain, 1 + bytes / BYTES_PER_ROW_OF_WORK);
}

parprim_status pp_cpu_pack_strings(pp_call *call, const pp_round *round, const pp_column *column,
                                   const pp_column_range *range)
{
    prefix_search search;
    pack_context ctx = {round, column, (int64_t)range->high, &search};
    PP_TRY(pp_number_rows(call, &round->ties));
    if (round->prefixes)
        pp_find_prefixes(&ctx);
    call->parallel_for(call, round->ties.count, grain_for(&ctx), pack_part, &ctx);
    return PARPRIM_OK;
}
