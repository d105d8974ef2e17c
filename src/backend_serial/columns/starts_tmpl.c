/* Makes the first words of strings that skip common prefixes, a group of strings at a time.
 *
 * Neighbouring rows have prefixes of different lengths, at different levels of the trie, so a
 * branch on either would be mispredicted. Instead, each byte that the trie tests is read from the
 * whole group, and each node moves the strings that have reached it. A prefix's head is compared
 * under a mask. Only a string that lacks its prefix, or a group near the column's end, takes scalar
 * code. */
#define LANE_BITS 8
#include "backend_serial/columns/strings.h"
#include "backend_serial/simd/vector.h"

enum { GROUP = PREFIXED_LEAD, GROUP_VECTORS = GROUP / LANES };

/* A byte for each string. */
typedef union group {
    vec vectors[GROUP_VECTORS];
    uint8_t of[GROUP];
} group;

/* ---- One string ---- */

static uint64_t word_by_prefix(const pack_context *ctx, span string, int k)
{
    const pp_prefixes *prefixes = ctx->round->prefixes;
    const pp_prefix prefix = prefixes->list[k];
    const int64_t length = string.end - string.begin;
    const int64_t lcp =
        common_prefix(ctx, string.begin, prefix.offset, pp_min(length, prefix.length));
    const uint64_t bytes = bytes_at(ctx, string.begin + lcp);
    if (lcp == prefix.length)
        return pp_prefixed_word(ctx->column, pp_has_short_codes(prefixes), k, bytes, length - lcp);
    const bool is_above = lcp < length && bytes >> 56 > *byte_at(ctx, prefix.offset + lcp);
    return pp_gap_word(ctx->column, prefixes, k, lcp, is_above, bytes, length - lcp);
}

static uint64_t word_of(const pack_context *ctx, span string)
{
    return word_by_prefix(ctx, string,
                          pp_search_trie(ctx->round->prefixes, byte_at(ctx, string.begin),
                                         string.end - string.begin));
}

/* ---- A group, which may read as far as the search's reach from the start of each string ---- */

PP_INLINE group find_leaves(const pack_context *ctx, const span *strings, const int32_t *lengths)
{
    const prefix_search *search = ctx->search;
    group reached = {0}, bytes = {0}, have_bytes = {0};
    for (int t = 0, depth = -1; t < search->test_count; t++) {
        const lane number = (lane)search->tests[t];
        const pp_trie_node node = ctx->round->prefixes->nodes[number];
        if (node.depth != depth) {
            depth = node.depth;
            PP_UNROLL
            for (int i = 0; i < GROUP; i++)
                bytes.of[i] = *byte_at(ctx, strings[i].begin + depth);
            for (int i = 0; i < GROUP; i++)
                have_bytes.of[i] = lengths[i] > depth;
        }
        PP_UNROLL
        for (int v = 0; v < GROUP_VECTORS; v++) {
            const vec goes_right =
                have_bytes.vectors[v] & (vec)(bytes.vectors[v] >= (lane)node.threshold);
            reached.vectors[v] +=
                (vec)(reached.vectors[v] == number) & (goes_right + (lane)(node.left - number));
        }
    }
    return reached;
}

/* The number of prefetches does not depend on the string, so that it is predicted. */
PP_INLINE void prefetch_start(const pack_context *ctx, span string)
{
    prefetch_string(ctx, string, PP_CACHE_LINE - 7);
    for (int64_t at = PP_CACHE_LINE + 8; at < pp_min(ctx->search->reach, STRETCH);
         at += PP_CACHE_LINE)
        pp_prefetch(byte_at(ctx, pp_min(string.begin + at + PP_CACHE_LINE - 8, string.end)), 1);
}

PP_INLINE bool has_head(const uint8_t *string, const prefix_head *head)
{
    vec differences = splat(0);
    PP_UNROLL
    for (size_t i = 0; i < HEAD_BYTES; i += sizeof(vec))
        differences |= (load(string + i) ^ load(head->bytes + i)) & load(head->mask + i);
    return !any(differences);
}

PP_INLINE void pack_group(const pack_context *ctx, bool has_short_codes, const span *strings,
                          uint64_t *words)
{
    const pp_prefixes *prefixes = ctx->round->prefixes;
    const pp_column column = {.descending = ctx->column->descending};
    int32_t lengths[GROUP], codes[GROUP], rests[GROUP];
    uint64_t bytes[GROUP], lacking = 0;
    for (int i = 0; i < GROUP; i++)
        lengths[i] = (int32_t)pp_min(strings[i].end - strings[i].begin, INT32_MAX);
    const group leaves = find_leaves(ctx, strings, lengths);
    for (int i = 0; i < GROUP; i++) {
        const int k = codes[i] = prefixes->nodes[leaves.of[i]].prefix;
        const pp_prefix prefix = prefixes->list[k];
        const uint8_t *const string = byte_at(ctx, strings[i].begin);
        prefetch_start(ctx, strings[i + GROUP]);
        rests[i] = lengths[i] - prefix.length;
        if (rests[i] < 0 || !has_head(string, &ctx->search->heads[k]) ||
            (prefix.length > HEAD_BYTES &&
             memcmp(string, byte_at(ctx, prefix.offset), prefix.length) != 0)) {
            lacking |= UINT64_C(1) << i;
            bytes[i] = rests[i] = 0;
            continue;
        }
        memcpy(&bytes[i], string + prefix.length, sizeof *bytes);
        bytes[i] = __builtin_bswap64(bytes[i]);
    }
    for (int i = 0; i < GROUP; i++)
        words[i] = pp_prefixed_word(&column, has_short_codes, codes[i], bytes[i], rests[i]);
    while (lacking) {
        const int i = pp_take_flag(&lacking);
        words[i] = word_by_prefix(ctx, strings[i], codes[i]);
    }
}

PP_INLINE bool is_within_reach(const pack_context *ctx, const span *strings)
{
    int64_t furthest = 0;
    for (int i = 0; i < GROUP; i++)
        furthest = pp_max(furthest, strings[i].begin);
    return furthest + ctx->search->reach <= ctx->last_offset;
}

void PP_PER_ISA(pp_pack_prefixed_starts)(const pack_context *given, int64_t n, const span *strings,
                                         uint64_t *restrict words)
{
    const pack_context ctx = *given;
    for (; n > 0; n -= GROUP, strings += GROUP, words += GROUP) {
        if (n < GROUP || !is_within_reach(&ctx, strings))
            for (int64_t i = 0; i < pp_min(n, GROUP); i++)
                words[i] = word_of(&ctx, strings[i]);
        else if (pp_has_short_codes(ctx.round->prefixes))
            pack_group(&ctx, true, strings, words);
        else
            pack_group(&ctx, false, strings, words);
    }
}
