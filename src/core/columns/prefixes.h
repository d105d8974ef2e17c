/* The long prefixes that many strings of a column share, which their first word can skip.
 *
 * A sorted sample is cut into at most 64 intervals, each with the prefix that its strings have in
 * common. A string finds its interval by a blind search of a Patricia trie (Ferragina and Grossi,
 * "The string B-tree", 1999), which tests one byte at each level. It is then compared in full with
 * that one prefix. If it has prefix k its code is 2k + 1, and otherwise it gets the even code of
 * the gap between prefixes in which it lies. So codes are in the strings' order whatever the
 * sample, and a prefix that the sample misses is only left to later rounds.
 */
#ifndef PP_COLUMN_PREFIXES_H
#define PP_COLUMN_PREFIXES_H

#include "core/column_kernels.h"
#include "core/columns/sample.h"

enum {
    PP_MAX_PREFIXES = 64,
    PP_MAX_PREFIX_BYTES = 1 << 16,
    PP_MAX_TRIE_NODES = 2 * PP_MAX_PREFIXES - 1,
    PP_MAX_TRIE_LEVELS = 16,
    PP_MAX_SAMPLED_STRINGS = 2 * PP_MAX_SAMPLES,
    PP_HEAD_WORDS = 25,
    PP_START_BYTES = 7, /* the most bytes that a string's first word holds */
};

typedef struct pp_prefix {
    int64_t offset; /* of a string in the column that has this prefix */
    int32_t length, lcp_with_next;
} pp_prefix;

/* A string goes to child left + 1 if its byte at `depth` reaches the threshold, and otherwise to
 * child `left`. A child comes after its parent, and tests no earlier byte. A leaf is its own left
 * child, and no byte reaches its threshold. */
typedef struct __attribute__((aligned(8))) pp_trie_node {
    int32_t depth;
    uint16_t threshold;
    uint8_t left, prefix;
} pp_trie_node;

struct pp_prefixes {
    int32_t count, levels; /* a count of 0 means that no prefix is worth skipping */
    pp_prefix list[PP_MAX_PREFIXES];
    pp_trie_node nodes[PP_MAX_TRIE_NODES];
    /* For a GPU, the prefixes' first bytes, transposed so that a warp finds them in a few lines. */
    uint64_t heads[PP_HEAD_WORDS][PP_MAX_PREFIXES];
};

/* ---- Searching ---- */

PP_PORTABLE bool pp_skips_prefixes(const pp_prefixes *prefixes)
{
    return prefixes && prefixes->count;
}

/* A GPU would load each member by itself. */
PP_PORTABLE pp_trie_node pp_node_at(const pp_prefixes *prefixes, int k)
{
#ifdef __CUDA_ARCH__
    const uint2 bits = ((const uint2 *)prefixes->nodes)[k];
    const pp_trie_node node = {(int32_t)bits.x, (uint16_t)bits.y, (uint8_t)(bits.y >> 16),
                               (uint8_t)(bits.y >> 24)};
    return node;
#else
    return prefixes->nodes[k];
#endif
}

/* Returns the number of the prefix. Several levels often test one byte, which is read only once. */
PP_PORTABLE int pp_search_trie(const pp_prefixes *prefixes, const uint8_t *string, int64_t length)
{
    const int32_t end = length < INT32_MAX ? (int32_t)length : INT32_MAX;
    pp_trie_node node = pp_node_at(prefixes, 0);
    int byte = -1;
    for (int32_t level = 0, depth = -1; level < prefixes->levels; level++) {
        if (node.depth > depth && node.depth < end)
            byte = string[node.depth];
        depth = node.depth > depth ? node.depth : depth;
        node = pp_node_at(prefixes, node.left + (depth < end && byte >= node.threshold));
    }
    return node.prefix;
}

/* The code of a string that the search led to prefix k, and that shares `lcp` bytes with it, which
 * is less than the whole prefix. The string lies beyond all prefixes that share more with k. */
PP_PORTABLE int pp_gap_code(const pp_prefixes *prefixes, int k, int64_t lcp, bool is_above)
{
    if (is_above) {
        while (prefixes->list[k].lcp_with_next > lcp)
            k++;
        return 2 * k + 2;
    }
    while (k && prefixes->list[k - 1].lcp_with_next > lcp)
        k--;
    return 2 * k;
}

/* ---- Building ---- */

typedef struct pp_sampled_string {
    int64_t offset;
    int32_t length, lcp; /* the LCP is with the string before */
    uint8_t next_byte;   /* the one at `lcp`, if there is one */
    uint8_t leaf;        /* the leaf whose interval starts here */
} pp_sampled_string;

/* The sampled strings under a node, all of which share at least `depth` bytes. */
typedef struct pp_string_interval {
    int16_t begin, end, level;
    int32_t depth;
    /* What pp_examine_interval finds: how many bytes they do share, and where to cut them. */
    int32_t lcp, cut;
} pp_string_interval;

/* A backend supplies the count and the strings, in order. A null counts as an empty string. */
typedef struct pp_string_sample {
    int count;
    pp_sampled_string strings[PP_MAX_SAMPLED_STRINGS];
    pp_string_interval intervals[PP_MAX_TRIE_NODES];
} pp_string_sample;

/* Strings cost more to sort than numbers, so fewer are sampled. */
PP_PORTABLE int pp_string_sample_size(int64_t n)
{
    return pp_sample_size(n / 4);
}

/* Sampled strings are cut to this length, so that sorting them stays a small part of the work. */
PP_PORTABLE int32_t pp_sampled_length(int64_t length, int64_t n)
{
    const int64_t most = n < 1 << 12 ? 1 << 8 : n < 1 << 20 ? n / 16 : (int64_t)PP_MAX_PREFIX_BYTES;
    return (int32_t)(length < most ? length : most);
}

/* A prefix is worth skipping if many sampled strings share a short one, or a few share a long one.
 * Neither is likely to happen by chance. Two are enough where a third of the strings repeat a long
 * prefix, since those cannot then be a few among thousands. */
enum { PP_MANY_STRINGS = 12, PP_SHORT_PREFIX = 2, PP_FEW_STRINGS = 4, PP_LONG_PREFIX = 5 };

PP_PORTABLE int32_t pp_interval_lcp(const pp_sampled_string *strings, int begin, int end)
{
    int32_t lcp = strings[begin].length;
    for (int i = begin + 1; i < end; i++)
        lcp = strings[i].lcp < lcp ? strings[i].lcp : lcp;
    return lcp;
}

/* Of two cuts, gives the one nearer to the middle. The interval's own ends are furthest. */
PP_PORTABLE int pp_better_cut(int begin, int end, int a, int b)
{
    return (b - begin) * (end - b) > (a - begin) * (end - a) ? b : a;
}

/* How many of the strings must share a long prefix beyond the `depth` bytes that all of them do. */
PP_PORTABLE int pp_enough_strings(const pp_sampled_string *strings, int begin, int end,
                                  int32_t depth)
{
    int repeats = 0;
    for (int i = begin + 1; i < end; i++)
        repeats += strings[i].lcp - depth >= PP_LONG_PREFIX;
    return 3 * repeats >= end - begin ? 2 : (int)PP_FEW_STRINGS;
}

/* The strings share `depth` bytes, and the next byte divides them into branches. Returns a cut at
 * one end of a branch in which more is worth skipping, or `begin` if there is none. */
PP_PORTABLE int pp_find_cut(const pp_sampled_string *strings, int begin, int end, int32_t depth)
{
    const int enough = pp_enough_strings(strings, begin, end, depth);
    int cut = begin, branch = begin, with_short = 1, with_long = 1;
    bool is_worthwhile = false;
    for (int i = begin + 1; i <= end; i++) {
        const int32_t shared = i < end ? strings[i].lcp - depth : 0;
        const bool is_unfinished = strings[i - 1].length > depth + PP_START_BYTES;
        with_short = is_unfinished && shared >= PP_SHORT_PREFIX ? with_short + 1 : 1;
        with_long = is_unfinished && shared >= PP_LONG_PREFIX ? with_long + 1 : 1;
        is_worthwhile |= with_short >= PP_MANY_STRINGS || with_long >= enough;
        if (shared)
            continue;
        if (is_worthwhile)
            cut = pp_better_cut(begin, end, pp_better_cut(begin, end, cut, branch), i);
        branch = i;
        is_worthwhile = false;
    }
    return cut;
}

/* The trie is built a level at a time, so that the limits leave out the finest cuts. The intervals
 * of a level are first examined, in any order or all at once, and then split. */
typedef struct pp_trie_level {
    int begin, end; /* of its nodes; there are none once the trie is complete */
} pp_trie_level;

PP_PORTABLE pp_trie_level pp_start_trie(pp_string_sample *sample)
{
    const pp_string_interval all = {0, (int16_t)sample->count, 0, 0, 0, 0};
    const pp_trie_level root = {0, 1};
    sample->intervals[0] = all;
    return root;
}

PP_PORTABLE void pp_examine_interval(pp_string_sample *sample, int k)
{
    pp_string_interval *const own = &sample->intervals[k];
    own->lcp = pp_interval_lcp(sample->strings, own->begin, own->end);
    own->cut = pp_find_cut(sample->strings, own->begin, own->end, own->lcp);
}

/* Returns the next level. */
PP_PORTABLE pp_trie_level pp_split_level(pp_string_sample *sample, pp_trie_level level,
                                         pp_prefixes *prefixes)
{
    pp_string_interval *const intervals = sample->intervals;
    pp_trie_level next = {level.end, level.end};
    for (int k = level.begin; k < level.end; k++) {
        const pp_string_interval own = intervals[k];
        prefixes->levels = own.level;
        if (own.cut == own.begin || next.end == PP_MAX_TRIE_NODES ||
            own.level == PP_MAX_TRIE_LEVELS) {
            const pp_trie_node leaf = {0, UINT8_MAX + 1, (uint8_t)k, 0};
            prefixes->nodes[k] = leaf;
            sample->strings[own.begin].leaf = (uint8_t)k;
            /* Very few strings may share a few bytes by chance. If they share many, as one alone
             * does, those serve at least as a pivot for the rows that they stand for. */
            if (own.end - own.begin >= PP_FEW_STRINGS || own.lcp - own.depth >= PP_LONG_PREFIX)
                intervals[k].depth = own.lcp;
            continue;
        }
        const int16_t cut = (int16_t)own.cut, below = (int16_t)(own.level + 1);
        const pp_trie_node node = {own.lcp, sample->strings[cut].next_byte, (uint8_t)next.end, 0};
        const pp_string_interval left = {own.begin, cut, below, own.lcp, 0, 0};
        const pp_string_interval right = {cut, own.end, below, own.lcp, 0, 0};
        prefixes->nodes[k] = node;
        intervals[next.end++] = left;
        intervals[next.end++] = right;
    }
    return next;
}

/* Lists the prefixes of a complete trie. */
PP_PORTABLE void pp_choose_prefixes(const pp_string_sample *sample, pp_prefixes *prefixes)
{
    int count = 0, helped = 0;
    for (int begin = 0; begin < sample->count; count++) {
        const pp_sampled_string first = sample->strings[begin];
        const pp_string_interval own = sample->intervals[first.leaf];
        const pp_prefix prefix = {first.offset, own.depth,
                                  own.end < sample->count ? sample->strings[own.end].lcp : 0};
        prefixes->list[count] = prefix;
        prefixes->nodes[first.leaf].prefix = (uint8_t)count;
        if (own.depth && sample->strings[own.end - 1].length > PP_START_BYTES)
            helped += own.end - own.begin;
        begin = own.end;
    }
    /* Every row pays for the search, so it must help a fair part of them. */
    prefixes->count = helped > sample->count / 16 ? count : 0;
}

#endif
