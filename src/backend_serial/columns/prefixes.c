/* Sorts a sample of the tied rows' strings, from which core/columns/prefixes.h chooses the prefixes
 * that the strings' first words skip. */
#include "backend_serial/columns/strings.h"

/* It takes the largest sample to find as many prefixes as the trie holds. A GPU goes without, since
 * all of it would wait for the one block that judges the sample. */
enum { LARGEST_SAMPLE_FROM_ROWS = 1 << 19 };

typedef struct unsorted_sample {
    const pack_context *ctx;
    span strings[PP_MAX_SAMPLED_STRINGS];
} unsorted_sample;

static int64_t lcp_of(const pack_context *ctx, span a, span b)
{
    return common_prefix(ctx, a.begin, b.begin, pp_min(a.end - a.begin, b.end - b.begin));
}

/* The byte that follows a prefix, or -1 if the string ends there. */
static int byte_after(const pack_context *ctx, span string, int64_t lcp)
{
    return string.begin + lcp < string.end ? *byte_at(ctx, string.begin + lcp) : -1;
}

static bool is_lesser_string(const void *context, int a, int b)
{
    const unsorted_sample *sample = context;
    const span first = sample->strings[a], second = sample->strings[b];
    const int64_t lcp = lcp_of(sample->ctx, first, second);
    return byte_after(sample->ctx, first, lcp) < byte_after(sample->ctx, second, lcp);
}

static span sampled_string(const pack_context *ctx, int i, int count)
{
    const pp_ties *ties = &ctx->round->ties;
    const int64_t row = pp_tie_item(ties, ties->rows, pp_sampled_row(i, count, ties->count));
    const span string = string_of(ctx, row, 0);
    const int64_t length = pp_is_valid(ctx->column, row) ? string.end - string.begin : 0;
    return (span){string.begin, string.begin + pp_sampled_length(length, ties->count)};
}

static bool tests_earlier_byte(const void *nodes, int a, int b)
{
    return ((const pp_trie_node *)nodes)[a].depth < ((const pp_trie_node *)nodes)[b].depth;
}

static void prepare_search(const pack_context *ctx)
{
    const pp_prefixes *prefixes = ctx->round->prefixes;
    prefix_search *const search = ctx->search;
    int64_t longest = HEAD_BYTES;
    for (int k = 0; k < prefixes->count; k++) {
        const pp_prefix prefix = prefixes->list[k];
        prefix_head *const head = memset(&search->heads[k], 0, sizeof *head);
        memcpy(head->bytes, byte_at(ctx, prefix.offset), pp_min(prefix.length, HEAD_BYTES));
        memset(head->mask, UINT8_MAX, pp_min(prefix.length, HEAD_BYTES));
        longest = pp_max(longest, prefix.length);
    }
    search->reach = longest + 8;

    /* The sort is stable, so a parent stays before its children. */
    uint16_t spare[PP_MAX_PREFIXES];
    search->test_count = 0;
    for (int k = 0; k < 2 * prefixes->count - 1; k++)
        if (prefixes->nodes[k].left != k)
            search->tests[search->test_count++] = (uint16_t)k;
    pp_sort_few(search->tests, spare, search->test_count, tests_earlier_byte, prefixes->nodes);
}

void pp_find_prefixes(const pack_context *ctx)
{
    const int64_t n = ctx->round->ties.count;
    const int count =
        n >= LARGEST_SAMPLE_FROM_ROWS ? PP_MAX_SAMPLED_STRINGS : pp_string_sample_size(n);
    unsorted_sample unsorted;
    uint16_t order[PP_MAX_SAMPLED_STRINGS], spare[PP_MAX_SAMPLED_STRINGS];
    unsorted.ctx = ctx;
    for (int i = 0; i < count; i++) {
        unsorted.strings[i] = sampled_string(ctx, i, count);
        __builtin_prefetch(byte_at(ctx, unsorted.strings[i].begin));
        order[i] = (uint16_t)i;
    }
    pp_sort_few(order, spare, count, is_lesser_string, &unsorted);

    pp_string_sample sample = {.count = count};
    for (int i = 0; i < count; i++) {
        const span string = unsorted.strings[order[i]];
        const int64_t lcp = i ? lcp_of(ctx, unsorted.strings[order[i - 1]], string) : 0;
        sample.strings[i] =
            (pp_sampled_string){string.begin, (int32_t)(string.end - string.begin), (int32_t)lcp,
                                .next_byte = (uint8_t)byte_after(ctx, string, lcp)};
    }
    for (pp_trie_level level = pp_start_trie(&sample); level.begin < level.end;) {
        for (int k = level.begin; k < level.end; k++)
            pp_examine_interval(&sample, k);
        level = pp_split_level(&sample, level, ctx->round->prefixes);
    }
    pp_choose_prefixes(&sample, ctx->round->prefixes);
    prepare_search(ctx);
}
