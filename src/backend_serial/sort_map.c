/* Chooses the buckets for a split.
 *
 * A range that fits the cache is divided evenly between its least and greatest rank, into buckets
 * that are leaves. For a larger one a pass costs too much to waste, so a sample gives the bounds
 * and, if keys crowd together, a curve that gives each bucket a like share of them.
 */
#include <string.h>

#include "backend_serial/element.h"
#include "backend_serial/sort.h"

enum {
    /* A range up to this size is split straight into leaves. */
    CACHED_BYTES = 1 << 20,
    /* A larger one is split into buckets of this size, which leave room in the cache for the hot
     * buffer and for unevenness. */
    BUCKET_BYTES = 256 << 10,
    MIN_UNCACHED_WAYS = 64,
    /* Reading the sample, a cache miss for each key, takes under 2% of the sort's time. */
    ITEMS_PER_SAMPLE = 256,
    MAX_SAMPLE = 16384,
    MIN_SAMPLED_ITEMS = 1 << 17,
    /* A curve slows every key, so it is used only if a bucket would have this many shares. */
    CROWDED = 3,
    CELLS = 1 << PP_CURVE_CELL_BITS,
    /* x * scale must fit 32 bits. */
    LINEAR_BITS = 16,
    SCALE_BITS = 20,
};

_Static_assert((int)CELLS <= (int)PP_LEAF_ITEMS, "a curve is kept in a leaf's words");
_Static_assert(PP_MAX_WAYS << PP_CURVE_FRACTION_BITS <= 1 << 16, "a curve's height fits 16 bits");

static int ways_for(const pp_sorter *sorter, int64_t n)
{
    const int64_t bytes = n * (int64_t)(sorter->key_size + sorter->value_size);
    const int64_t leaves = pp_divide_up(n, sorter->leaf_goal);
    if (bytes <= CACHED_BYTES)
        return (int)leaves;
    return (int)pp_min(leaves, pp_clamp(bytes / BUCKET_BYTES, MIN_UNCACHED_WAYS, PP_MAX_WAYS));
}

static pp_map even_map(const pp_sorter *sorter, pp_bounds bounds, int ways)
{
    const uint64_t span = bounds.high - bounds.low;
    /* A few times more buckets are worth it if they finish the sort. */
    if (span < (uint64_t)pp_min(sorter->max_ways, 8 * (int64_t)ways))
        return (pp_map){.bounds = bounds, .ways = (int)span + 1, .scale = 1, .separates = true};
    const int down = pp_excess_bits(span, LINEAR_BITS);
    return (pp_map){
        .bounds = bounds,
        .down = down,
        .scale = (uint32_t)(((uint64_t)ways << SCALE_BITS) / ((span >> down) + 1)),
        .scale_bits = SCALE_BITS,
        .ways = ways,
    };
}

/* One key from a random place in each stride, so that no period in the input hides from it. */
static void take_sample(const pp_sorter *sorter, const pp_range *range, char *sample, int size)
{
    const uint64_t stride = range->n / size;
    uint64_t random = range->n;
    for (int i = 0; i < size; i++) {
        random = random * UINT64_C(6364136223846793005) + 1;
        const uint64_t index = i * stride + ((random >> 32) * stride >> 32);
        pp_copy_element(sample + i * sorter->key_size, range->at.keys + index * sorter->key_size,
                        sorter->key_size);
    }
}

/* Counts the sample's keys in each cell, and returns the number of cells in use. */
static int count_cells(const pp_sorter *sorter, pp_bounds bounds, const char *sample, int size,
                       uint32_t *cells)
{
    enum { BLOCK = 256 };
    const uint64_t span = bounds.high - bounds.low;
    const pp_map map = {
        .bounds = bounds, .down = pp_excess_bits(span, PP_CURVE_CELL_BITS), .scale = 1};
    uint32_t found[BLOCK];
    memset(cells, 0, CELLS * sizeof *cells);
    for (int at = 0; at < size; at += BLOCK) {
        const int n = (int)pp_min(BLOCK, size - at);
        sorter->keys->classify(sorter->flip, &map, sample + at * sorter->key_size, n, found);
        for (int i = 0; i < n; i++)
            cells[found[i]]++;
    }
    return (int)(span >> map.down) + 1;
}

static bool is_crowded(const uint32_t *cells, int used, int size, int ways)
{
    const int cells_per_bucket = (int)pp_divide_up(used, ways);
    const int64_t share = pp_divide_up((int64_t)size * cells_per_bucket, used);
    for (int first = 0; first < used; first += cells_per_bucket) {
        int64_t count = 0;
        for (int c = first; c < used && c < first + cells_per_bucket; c++)
            count += cells[c];
        /* Small counts are noisy. */
        if (count > CROWDED * (share + 3))
            return true;
    }
    return false;
}

/* Turns the cells' counts into their running total, scaled to the buckets. */
static pp_map curved_map(pp_bounds bounds, uint32_t *cells, int used, int size, int ways)
{
    const uint64_t top = ((uint64_t)ways << PP_CURVE_FRACTION_BITS) - 1;
    const uint64_t step = (top << 32) / size;
    uint32_t seen = 0, height = 0;
    for (int c = 0; c < used; c++) {
        seen += cells[c];
        const uint32_t next = (uint32_t)(seen * step >> 32);
        cells[c] = height << 16 | (next - height);
        height = next;
    }
    const int shift = pp_excess_bits(bounds.high - bounds.low, PP_CURVE_CELL_BITS) - 16;
    return (pp_map){
        .bounds = bounds,
        .up = (int)pp_max(-shift, 0),
        .down = (int)pp_max(shift, 0),
        .scale = 1,
        .curve = cells,
        .ways = ways,
    };
}

static pp_map sampled_map(const pp_sorter *sorter, const pp_range *range, int ways)
{
    const int size = (int)pp_min(range->n / ITEMS_PER_SAMPLE, MAX_SAMPLE);
    char *sample = range->spare.keys;
    take_sample(sorter, range, sample, size);

    /* One rank more at each end takes the keys that lie beyond the sample. */
    pp_bounds bounds = sorter->keys->bounds(sorter->flip, sample, size);
    const bool clamps_low = bounds.low > 0;
    const bool clamps_high = bounds.high < UINT64_MAX >> (64 - 8 * sorter->key_size);
    bounds.low -= clamps_low;
    bounds.high += clamps_high;

    pp_map map = even_map(sorter, bounds, ways);
    if (!map.separates) {
        const int used = count_cells(sorter, bounds, sample, size, sorter->words);
        if (is_crowded(sorter->words, used, size, ways))
            map = curved_map(bounds, sorter->words, used, size, ways);
    }
    map.clamps_low = clamps_low;
    map.clamps_high = clamps_high;
    return map;
}

pp_map pp_choose_map(const pp_sorter *sorter, const pp_range *range, int min_ways)
{
    const int ways = (int)pp_min(pp_max(ways_for(sorter, range->n), min_ways), sorter->max_ways);
    if (range->n >= MIN_SAMPLED_ITEMS && range->depth < PP_SAMPLED_DEPTH && !range->in_hot)
        return sampled_map(sorter, range, ways);
    return even_map(sorter, sorter->keys->bounds(sorter->flip, range->at.keys, range->n), ways);
}

bool pp_map_finishes(const pp_map *map, const int64_t *starts)
{
    const bool has_low = map->clamps_low && starts[1] > 0;
    const bool has_high = map->clamps_high && starts[map->ways] > starts[map->ways - 1];
    return map->separates && !has_low && !has_high;
}
