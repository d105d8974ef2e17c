/* Sorts a range stably on one thread: distributes it to buckets, and those again, until they are
 * leaves.
 *
 * Items move back and forth between their home and the spare room, and a leaf puts them home from
 * either. Most arrays need one distribution, so their items move twice. Ranges wait on a list, not
 * on the stack.
 */
#include "backend_serial/sort/buckets.h"
#include "backend_serial/sort/sort.h"

/* Smaller ranges are likely to be in the last cache still when their buckets are read. */
enum { NONTEMPORAL_SCATTER_BYTES = 8 << 20 };

bool pp_scatter_is_nontemporal(const pp_sorter *sorter, int64_t n)
{
    return sorter->buffers.keys && n * pp_item_size(sorter) >= NONTEMPORAL_SCATTER_BYTES;
}

static bool finish(const pp_sorter *sorter, const pp_range *range)
{
    if (range->n >= 2 && range->n <= sorter->leaf_items)
        return sorter->sort_leaf(&sorter->leaf, range);
    return pp_finish_in_order(sorter, range, false);
}

/* Finishes the short buckets. Adds the others to the list, the first on top, and returns its end.
 */
static pp_range *take_buckets(const pp_sorter *sorter, const pp_range *range, const int64_t *starts,
                              int ways, int64_t limit, pp_range *pending)
{
    for (int b = 0; b < ways; b++) {
        const pp_range bucket = pp_bucket(sorter, range, starts[b], starts[b + 1]);
        if (bucket.n > 0 && bucket.n <= PP_MIN_LEAF_ITEMS)
            finish(sorter, &bucket);
    }
    for (int b = ways - 1; b >= 0; b--) {
        const int64_t n = starts[b + 1] - starts[b];
        if (n > PP_MIN_LEAF_ITEMS && n <= limit)
            *pending++ = pp_bucket(sorter, range, starts[b], starts[b + 1]);
    }
    return pending;
}

/* A range of uneven keys is quicker as one leaf, if all the spare room can be that leaf's. */
static bool sort_in_spare_room(const pp_sorter *sorter, pp_range range)
{
    pp_leaf_sorter leaf = sorter->leaf;
    leaf.words = (uint32_t *)range.spare.keys;
    leaf.word_bytes = sorter->whole_spare_bytes;
    leaf.is_wide = true;
    range.spare = range.dropped ? sorter->overflow : (pp_items){0};
    return !range.depth && range.n <= PP_MAX_LEAF_ITEMS && leaf.word_bytes &&
           sorter->sort_leaf(&leaf, &range);
}

/* Returns where the buckets start in the spare room. */
static const int64_t *fill_buckets(const pp_sorter *sorter, const pp_classifier *classifier,
                                   const pp_range *range)
{
    sorter->move->count(sorter, classifier, range->at.keys, range->n, sorter->starts);
    pp_counts_to_starts(sorter->starts, classifier->ways);
    sorter->move->scatter(sorter, classifier, range, range->spare, sorter->starts,
                          pp_scatter_is_nontemporal(sorter, range->n));
    return sorter->starts;
}

static pp_range *distribute(const pp_sorter *sorter, pp_range range, pp_range *pending)
{
    const pp_classifier classifier =
        pp_choose_classifier(sorter, &range, pp_ways_for(sorter, range.n));
    if (classifier.tree && sort_in_spare_room(sorter, range))
        return pending;
    const int64_t *starts = fill_buckets(sorter, &classifier, &range);
    if (!pp_classifier_finishes(&classifier, starts))
        return take_buckets(sorter, &range, starts, pp_kept_ways(&range, starts, classifier.ways),
                            range.n, pending);
    range = pp_bucket(sorter, &range, 0, range.n);
    pp_send_home(&range, sorter->key_size, sorter->leaf.value_size);
    return pending;
}

/* Pending ranges are apart, and each is longer than PP_MIN_LEAF_ITEMS. So a list that starts at the
 * place for its first item ends before the list of any other thread. */
static pp_range *list_for(const pp_sorter *sorter, const pp_range *range, int64_t first)
{
    return sorter->pending + (range->place + first) / PP_MIN_LEAF_ITEMS;
}

static void sort_pending(const pp_sorter *sorter, const pp_range *list, pp_range *end)
{
    while (end > list) {
        end--;
        if (!finish(sorter, end))
            end = distribute(sorter, *end, end);
    }
}

void pp_sort_range(const pp_sorter *sorter, const pp_range *range)
{
    if (finish(sorter, range) ||
        (range->n <= sorter->leaf_items && sort_in_spare_room(sorter, *range)))
        return;
    pp_range *list = list_for(sorter, range, 0);
    sort_pending(sorter, list, distribute(sorter, *range, list));
}

void pp_sort_buckets(const pp_sorter *sorter, const pp_range *range, const int64_t *starts,
                     int ways, int64_t limit)
{
    pp_range *list = list_for(sorter, range, starts[0]);
    sort_pending(sorter, list, take_buckets(sorter, range, starts, ways, limit, list));
}

/* One scatter stands for ten partitions, and a leaf's 32-bit words for the rest. A bucket that
 * those do not suit goes to the quicksort, so a sample that misleads costs only the scatter. */
bool pp_sort_smooth_keys(const pp_sorter *sorter, const pp_range *range)
{
    const pp_classifier classifier = pp_smooth_classifier(sorter, range);
    if (!classifier.ways)
        return false;
    const int64_t *starts = fill_buckets(sorter, &classifier, range);
    for (int b = 0; b < classifier.ways && starts[b] < pp_kept(range); b++) {
        const pp_range bucket = pp_bucket(sorter, range, starts[b], starts[b + 1]);
        if (finish(sorter, &bucket))
            continue;
        char *const keys = memcpy(bucket.spare.keys, bucket.at.keys, bucket.n * sorter->key_size);
        pp_quicksorter q = {sorter->leaf.call, sorter->encoding,
                            bucket.at.keys + bucket.n * sorter->key_size};
        sorter->quicksort->sort_keys(&q, keys, bucket.n, bucket.at.keys);
        if (bucket.dropped)
            memcpy(bucket.home.keys, keys, pp_kept(&bucket) * sorter->key_size);
    }
    return true;
}
