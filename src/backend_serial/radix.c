/* Sorts a range on one thread: splits it into buckets, and those again, until they are leaves.
 *
 * Items move back and forth between their home and the spare room, and a leaf puts them home from
 * either. A range that fits the cache trades its spare room for the hot buffer, so a large array
 * goes through main memory only twice. Ranges wait on a list, not on the stack.
 */
#include <string.h>

#include "backend_serial/sort.h"

/* Smaller ranges are likely to be in the last cache still when their buckets are read. */
enum { STREAMED_SCATTER_BYTES = 8 << 20 };

bool pp_scatter_streams(const pp_sorter *sorter, int64_t n)
{
    return sorter->key_cursors.bursts &&
           n * (sorter->key_size + sorter->value_size) >= STREAMED_SCATTER_BYTES;
}

void pp_copy_items(const pp_sorter *sorter, pp_items to, pp_items from, int64_t n)
{
    if (to.keys == from.keys)
        return;
    memcpy(to.keys, from.keys, n * sorter->key_size);
    if (sorter->value_size)
        memcpy(to.values, from.values, n * sorter->value_size);
}

static pp_range warmed(const pp_sorter *sorter, pp_range range)
{
    if (!range.in_hot && range.n <= sorter->hot_items) {
        range.spare = sorter->hot;
        range.in_hot = true;
    }
    return range;
}

static void finish_leaf(const pp_sorter *sorter, const pp_range *range)
{
    if (range->n < 2) {
        pp_copy_items(sorter, range->home, range->at, range->n);
    } else if (range->n <= sorter->hot_items && range->at.keys == range->home.keys) {
        const pp_range leaf = warmed(sorter, *range);
        sorter->sort_leaf(sorter, &leaf);
    } else {
        sorter->sort_leaf(sorter, range);
    }
}

static void counts_to_starts(int64_t *counts, int ways)
{
    int64_t start = 0;
    for (int b = 0; b < ways; b++) {
        const int64_t count = counts[b];
        counts[b] = start;
        start += count;
    }
    counts[ways] = start;
}

/* Finishes the buckets that are leaves, and returns the end of the list with the others added. */
static pp_range *split(const pp_sorter *sorter, pp_range range, pp_range *pending)
{
    if (sorter->keys->in_order(sorter->flip, range.at.keys, range.n)) {
        pp_copy_items(sorter, range.home, range.at, range.n);
        return pending;
    }
    const pp_map map = pp_choose_map(sorter, &range, 2);
    const int64_t *starts = sorter->counts;
    sorter->move->count(sorter, &map, range.at.keys, range.n);
    counts_to_starts(sorter->counts, map.ways);
    sorter->move->scatter(sorter, &map, range.at, range.spare, range.n,
                          pp_scatter_streams(sorter, range.n));
    if (pp_map_finishes(&map, starts)) {
        pp_copy_items(sorter, range.home, range.spare, range.n);
        return pending;
    }
    for (int b = 0; b < map.ways; b++) {
        const pp_range bucket = pp_bucket(sorter, &range, starts[b], starts[b + 1]);
        if (bucket.n > PP_LEAF_ITEMS)
            *pending++ = bucket;
        else if (bucket.n)
            finish_leaf(sorter, &bucket);
    }
    return pending;
}

void pp_sort_range(const pp_sorter *sorter, const pp_range *range)
{
    if (range->n <= PP_LEAF_ITEMS) {
        finish_leaf(sorter, range);
        return;
    }
    /* Last in, first out: all that is in the hot buffer is done before another range takes it. */
    pp_range *end = sorter->pending;
    for (*end++ = *range; end > sorter->pending;) {
        end--;
        end = split(sorter, warmed(sorter, *end), end);
    }
}
