/* Chooses the buckets of a distribution from a sample.
 *
 * Equal spans between the sample's bounds, as in an MSD radix sort, are the quickest to classify.
 * Next comes a piecewise linear curve through the sample's histogram, which suits most floats.
 * Either is used only if the sample fills its buckets evenly. Otherwise the buckets lie between
 * splitters, and their sizes do not depend on how the keys are spread. A sample that misleads costs
 * one more distribution. After PP_SAMPLED_DEPTH of them, each takes 3 bits or more off the span.
 */
#include <string.h>

#include "backend_serial/common/word.h"
#include "backend_serial/sort/sort.h"

enum {
    /* Fewer buckets than this are no quicker to scatter to. */
    MIN_WAYS = 64,
    /* Reading the sample, a cache miss for each key, takes under 2% of the sort's time. */
    ITEMS_PER_SAMPLE = 256,
    MAX_SAMPLE = 16384,
    MIN_SAMPLES_PER_BUCKET = 8,
    /* A bucket is crowded if it has this many times its due. */
    CROWDED = 3,
    /* x * scale must fit 32 bits. */
    LINEAR_BITS = 16,
    SCALE_BITS = 20,
    CELLS = 1 << PP_CURVE_CELL_BITS,
    /* Fewer items would not pay for so many cells. */
    MIN_CURVED_ITEMS = 16 * CELLS,
};

_Static_assert((int)PP_MAX_WAYS <= (int)PP_MIN_LEAF_ITEMS, "a tree is kept in a leaf's words");
_Static_assert((int)CELLS <= 2 * PP_MIN_LEAF_ITEMS, "and so is a curve");
_Static_assert(PP_MAX_WAYS << PP_CURVE_FRACTION_BITS <= 1 << 16, "a curve's height fits 16 bits");

int pp_ways_for(const pp_sorter *sorter, int64_t n)
{
    const int64_t bins = pp_divide_up(n, sorter->network_goal);
    if (bins <= PP_CACHED_WAYS)
        return (int)bins;
    return (int)pp_clamp(pp_divide_up(n, sorter->bucket_goal), MIN_WAYS, PP_MAX_WAYS);
}

static pp_classifier equal_spans(const pp_sorter *sorter, pp_bounds bounds, int ways)
{
    const uint64_t span = bounds.high - bounds.low;
    /* A few times more buckets are worth it if they finish the sort. */
    if (span < (uint64_t)pp_min(sorter->max_ways, 8 * (int64_t)ways))
        return (pp_classifier){
            .bounds = bounds, .ways = (int)span + 1, .scale = 1, .separates = true};
    const int down = pp_excess_bits(span, LINEAR_BITS);
    return (pp_classifier){
        .bounds = bounds,
        .down = down,
        .scale = (uint32_t)(((uint64_t)ways << SCALE_BITS) / ((span >> down) + 1)),
        .scale_bits = SCALE_BITS,
        .ways = ways,
    };
}

/* The sample's keys, with room before them for as many ranks. */
typedef struct sample {
    uint64_t *ranks;
    char *keys;
    int count;
} sample;

static sample draw_sample(const pp_sorter *sorter, const pp_range *range, int ways)
{
    const int64_t wanted =
        pp_clamp(range->n / ITEMS_PER_SAMPLE, (int64_t)ways * MIN_SAMPLES_PER_BUCKET, MAX_SAMPLE);
    sample s = {.count = (int)pp_min(wanted, range->n / 16)};
    s.ranks = (uint64_t *)(range->spare.keys + -(uintptr_t)range->spare.keys % sizeof *s.ranks);
    s.keys = (char *)(s.ranks + s.count);
    pp_draw_sample(range->at.keys, sorter->key_size, range->n, s.keys, s.count);
    return s;
}

/* One rank more at each end takes the keys that lie beyond the sample. */
static pp_classifier cover_sample(const pp_sorter *sorter, const sample *s, int ways)
{
    pp_bounds bounds = sorter->keys->bounds(sorter->leaf.flip, s->keys, s->count);
    const bool clamps_low = bounds.low > 0;
    const bool clamps_high = bounds.high < pp_greatest_rank(sorter->key_type);
    bounds.low -= clamps_low;
    bounds.high += clamps_high;
    pp_classifier c = equal_spans(sorter, bounds, ways);
    c.clamps_low = clamps_low;
    c.clamps_high = clamps_high;
    return c;
}

static bool is_even(const pp_sorter *sorter, const pp_classifier *c, const sample *s)
{
    int64_t *counts = sorter->next, most = 0;
    sorter->move->count(sorter, c, s->keys, s->count, counts);
    for (int b = 0; b < c->ways; b++)
        most = pp_max(most, counts[b]);
    /* The margin is for the noise of small counts. */
    return most <= CROWDED * (int64_t)(s->count / c->ways + 2);
}

/* Counts the sample's keys in each cell, and scales the running total to the buckets. */
static pp_classifier fit_curve(const pp_sorter *sorter, const sample *s, pp_classifier c)
{
    const int down = pp_excess_bits(c.bounds.high - c.bounds.low, PP_CURVE_CELL_BITS);
    const pp_classifier to_cells = {.bounds = c.bounds, .down = down, .scale = 1};
    uint32_t found[PP_CLASSIFIED_KEYS], *cells = sorter->leaf.words;
    memset(cells, 0, CELLS * sizeof *cells);
    for (int at = 0; at < s->count; at += PP_CLASSIFIED_KEYS) {
        const int n = (int)pp_min(PP_CLASSIFIED_KEYS, s->count - at);
        sorter->classify->classify(sorter->leaf.flip, &to_cells, s->keys + at * sorter->key_size, n,
                                   found);
        for (int i = 0; i < n; i++)
            cells[found[i]]++;
    }
    const uint64_t top = ((uint64_t)c.ways << PP_CURVE_FRACTION_BITS) - 1;
    const uint64_t step = (top << 32) / s->count;
    for (uint32_t i = 0, seen = 0, height = 0; i < CELLS; i++) {
        seen += cells[i];
        const uint32_t next = (uint32_t)(seen * step >> 32);
        cells[i] = height << 16 | (next - height);
        height = next;
    }
    c.curve = cells;
    c.up = (int)pp_max(16 - down, 0);
    c.down = (int)pp_max(down - 16, 0);
    c.scale = 1;
    c.scale_bits = 0;
    return c;
}

/* A line or a curve for n items, or no ways if neither fills its buckets evenly. */
static pp_classifier interpolate(const pp_sorter *sorter, const sample *s, int64_t n, int ways)
{
    const pp_classifier spans = cover_sample(sorter, s, ways);
    if (spans.separates || is_even(sorter, &spans, s)) {
        pp_note_method(sorter->leaf.call, "radix pass");
        return spans;
    }
    if (n >= MIN_CURVED_ITEMS) {
        const pp_classifier curve = fit_curve(sorter, s, spans);
        if (is_even(sorter, &curve, s)) {
            pp_note_method(sorter->leaf.call, "curve pass");
            return curve;
        }
    }
    return (pp_classifier){0};
}

static void rank_sample(const pp_sorter *sorter, const sample *s)
{
    const uint64_t flip = sorter->leaf.flip ^ pp_kernel_flip(sorter->key_type, false);
    for (int i = 0; i < s->count; i++)
        s->ranks[i] = pp_rank(sorter->key_type, pp_word_at(s->keys, sorter->key_size, i)) ^ flip;
}

/* Whether the sample shows repeats, or clusters narrower than a bucket. Among smooth keys, one gap
 * in CLOSE is under that fraction of the mean gap around it. */
static bool has_clusters(const pp_sorter *sorter, const sample *s)
{
    enum { CLOSE = 256, AROUND = 16 };
    const uint64_t *ranks = s->ranks;
    rank_sample(sorter, s);
    pp_sort_sample(sorter->leaf.call, s->ranks, s->count);
    int close = 0;
    for (int i = 0; i + AROUND < s->count; i++)
        close += ranks[i + 1] - ranks[i] <= (ranks[i + AROUND] - ranks[i]) / AROUND / CLOSE;
    return close > CROWDED * s->count / CLOSE;
}

static pp_classifier splitter_tree(const pp_sorter *sorter, const sample *s, int ways)
{
    rank_sample(sorter, s);
    ways = 1 << pp_floor_log2(pp_min(ways + ways / 2, sorter->max_ways));
    uint64_t *splitters = (uint64_t *)sorter->next, *tree = (uint64_t *)sorter->leaf.words;
    pp_sort_sample(sorter->leaf.call, s->ranks, s->count);
    pp_choose_splitters(s->ranks, s->count, splitters, ways);

    /* Without its empty buckets, a tree of few distinct keys is shallow. */
    int distinct = 1;
    for (int i = 1; i < ways - 1; i++) {
        if (splitters[i] != splitters[distinct - 1])
            splitters[distinct++] = splitters[i];
    }
    ways = 2 << pp_floor_log2(distinct);
    for (int i = 1; i < ways; i++) {
        const int node = (ways + i) >> (__builtin_ctz(i) + 1);
        tree[node] = i <= distinct ? splitters[i - 1] : UINT64_MAX;
    }
    return (pp_classifier){.ways = ways, .tree = tree};
}

pp_classifier pp_choose_classifier(const pp_sorter *sorter, const pp_range *range, int ways)
{
    ways = (int)pp_min(ways, sorter->max_ways);
    if (range->depth >= PP_SAMPLED_DEPTH) {
        const pp_bounds bounds = sorter->keys->bounds(sorter->leaf.flip, range->at.keys, range->n);
        pp_note_method(sorter->leaf.call, "radix pass");
        return equal_spans(sorter, bounds, ways);
    }
    const sample s = draw_sample(sorter, range, ways);
    const pp_classifier smooth = interpolate(sorter, &s, range->n, ways);
    if (smooth.ways)
        return smooth;
    pp_note_method(sorter->leaf.call, "splitter pass");
    return splitter_tree(sorter, &s, ways);
}

pp_classifier pp_smooth_classifier(const pp_sorter *sorter, const pp_range *range)
{
    const int ways = (int)pp_min(pp_ways_for(sorter, range->n), sorter->max_ways);
    const sample s = draw_sample(sorter, range, ways);
    return has_clusters(sorter, &s) ? (pp_classifier){0} : interpolate(sorter, &s, range->n, ways);
}

bool pp_classifier_finishes(const pp_classifier *classifier, const int64_t *starts)
{
    const bool has_low = classifier->clamps_low && starts[1] > 0;
    const bool has_high =
        classifier->clamps_high && starts[classifier->ways] > starts[classifier->ways - 1];
    return classifier->separates && !has_low && !has_high;
}
