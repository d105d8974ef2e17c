/* Sorts a leaf stably: a range that fits the cache, such as a bucket or a segment.
 *
 * Each item is packed into a word, the leading bits of its rank above its index. Only words are
 * sorted; then each item is moved once, straight home, or its key is rebuilt from the word. A key
 * that fits the word and has no value needs no index.
 *
 * Words of 32 bits are tried first. Those of a long leaf are dealt into bins of equal span, as in a
 * bucket sort, each of which the network can sort in its registers. The bin then stands for the
 * first few bits, which leaves room in the word for more. If a sample has keys that their words
 * would not tell apart, or if a bin of a long leaf fills too fast, wide_leaf.h takes over. Words
 * that have been sorted are never given up: dropped_bits.h finishes whatever they leave.
 */
#include "backend_serial/sort/few.h"
#include "backend_serial/sort/packing.h"

enum {
    /* Above this many bins' worth, dealing costs less than the network's merges. */
    MIN_BINS = 7,
    MAX_BINS = PP_CACHED_WAYS + PP_CACHED_WAYS / 16 + 2,
    /* Items packed at a time: few enough that their prefetches do not queue. */
    BLOCK = 128,
    /* Items dealt between two looks at how full the bins are. */
    STRETCH = 1024,
    /* Without bins, more items than this leave a word too few bits of the key. */
    MAX_UNBINNED = 8192,
};

pp_sort_leaf PP_PER_ELEMENT(pp_sort_leaf);

/* ---- Unpacking ---- */

/* Where the items can be gathered from. Keys that are rebuilt need no copy. */
PP_INLINE pp_items away_from_home(const pp_leaf_sorter *sorter, const pp_range *range,
                                  const packing *p, int64_t words_used)
{
    pp_items from = range->at;
    if (from.keys != range->home.keys)
        return from;
    const int64_t used = pp_word_bytes(words_used);
    const int64_t key_bytes = p->rebuilds ? 0 : range->n * (int64_t)sizeof(key);
    if (key_bytes)
        from.keys = (char *)copy_out(sorter, used, from.keys, range->spare.keys, key_bytes);
    if (sorter->value_size)
        from.values = (char *)copy_out(sorter, used + key_bytes, from.values, range->spare.values,
                                       range->n * (int64_t)sorter->value_size);
    return from;
}

/* Moves the items of n sorted words, which belong from `place` on. */
PP_INLINE void unpack(const pp_leaf_sorter *sorter, const pp_range *range, const packing *p,
                      pp_move_by_words *move, int bin, uint32_t *words, int n, int place,
                      pp_items from)
{
    const size_t size = sorter->value_size;
    const int kept = (int)pp_min(n, pp_kept(range) - place);
    char *const keys = range->home.keys + place * sizeof(key);
    char *const values = range->home.values + place * size;
    if (p->rebuilds)
        rebuild_keys(p, bin, words, kept, (key *)keys);
    else if (PP_BITS >= 32 && p->dropped && PP_PER_ISA(pp_count_ties)(words, n, p->index_bits))
        gather_and_settle(
            &(prefixes){sorter->call, from.keys, p->flip, p->low, p->index_bits, p->dropped}, range,
            move, words, n, place, kept);
    else
        move(keys, from.keys, sizeof(key), words, p->index_mask, kept);
    if (range->is_numbered)
        PP_PER_ISA(pp_index_words)(values, size, range->first_index, words, p->index_mask, kept);
    else if (size)
        move(values, from.values, size, words, p->index_mask, kept);
}

/* How an attempt with 32-bit words ended. After a failure no item has moved. */
typedef enum outcome { SORTED, UNEVEN, TIED } outcome;

/* ---- Without bins ---- */

/* Items whose words nearly fill one wide vector are moved by shuffles, which beats sort_few. */
PP_INLINE bool fits_register(int n, size_t value_size)
{
    return PP_VECTOR_BYTES == FEW * sizeof(uint32_t) && n > FEW / 2 && n <= FEW && PP_BITS >= 32 &&
           (value_size == 4 || value_size == 8);
}

PP_NOINLINE outcome sort_unbinned(const pp_leaf_sorter *sorter, const pp_range *range,
                                  pp_bounds bounds)
{
    const int n = (int)range->n;
    const size_t value_size = sorter->value_size;
    const packing p = choose_packing(sorter, (const key *)range->at.keys, n, bounds, 1);
    if ((p.dropped && n > MAX_UNBINNED) ||
        needs_wide_words(sorter, &p, n, bounds.high - bounds.low))
        return TIED;
    uint32_t *words = sorter->words;
    pack(&p, 0, n, words, NULL);
    const bool in_register = fits_register(n, value_size) && !range->dropped;
    const pp_items from = in_register ? range->at : away_from_home(sorter, range, &p, n);
    PP_PER_ISA(pp_sort_words)(sorter->call, words, n);
    unpack(sorter, range, &p, in_register ? PP_PER_ISA(pp_permute) : PP_PER_ISA(pp_gather), 0,
           words, n, 0, from);
    return SORTED;
}

/* ---- With bins ---- */

/* Bin b is words b * room to ends[b] - 1. */
typedef struct binning {
    int64_t room, ends[MAX_BINS];
} binning;

static void deal_stretch(const pp_leaf_sorter *sorter, const pp_range *range, const packing *p,
                         int begin, int end, binning *b)
{
    _Alignas(vec) uint32_t words[BLOCK], bins[BLOCK];
    for (int at = begin; at < end; at += BLOCK) {
        const int n = (int)pp_min(BLOCK, end - at);
        /* They will be read in no order. */
        pp_prefetch(range->at.values + at * sorter->value_size, n * sorter->value_size);
        pack(p, at, n, words, bins);
        PP_PER_ISA(pp_bin_words)(sorter->words, b->ends, words, bins, n);
    }
}

/* Nothing is counted first: every bin gets the same room, with some to spare. Gives up as soon as
 * one fills too fast. What ran over has then spoilt only words. */
static bool deal(const pp_leaf_sorter *sorter, const pp_range *range, const packing *p, binning *b)
{
    enum { LINE = PP_CACHE_LINE / sizeof(uint32_t) };
    const int n = (int)range->n, mean = n / p->bins;
    /* An odd number of cache lines spreads the bins over the cache's sets. */
    const int64_t room = b->room = (((mean + mean / 4) / LINE + 3) | 1) * (int64_t)LINE;
    if (pp_word_bytes(room * p->bins + STRETCH) > sorter->word_bytes)
        return false;
    for (int i = 0; i < p->bins; i++)
        b->ends[i] = i * room;
    for (int at = 0; at < n; at += STRETCH) {
        const int end = (int)pp_min(at + STRETCH, n);
        deal_stretch(sorter, range, p, at, end, b);
        const int64_t limit = pp_min(room, room * end / n + room / 8);
        int64_t excess = 0;
        for (int i = 0; i < p->bins; i++)
            excess |= limit - (b->ends[i] - i * room);
        if (excess < 0)
            return false;
    }
    return true;
}

PP_NOINLINE outcome sort_binned(const pp_leaf_sorter *sorter, const pp_range *range,
                                pp_bounds bounds, int bins)
{
    const packing p =
        choose_packing(sorter, (const key *)range->at.keys, (int)range->n, bounds, bins);
    binning b;
    if (needs_wide_words(sorter, &p, (int)range->n, bounds.high - bounds.low))
        return TIED;
    if (!deal(sorter, range, &p, &b))
        return UNEVEN;
    pp_note_method(sorter->call, "bins");

    const pp_items from = away_from_home(sorter, range, &p, b.ends[p.bins - 1]);
    /* The network leaves memory idle, and the keys after these are likely to be next. */
    const char *ahead = range->at.keys + range->n * sizeof(key);
    for (int bin = 0, place = 0; place < pp_kept(range); bin++) {
        uint32_t *words = sorter->words + bin * b.room;
        const int n = (int)(b.ends[bin] - bin * b.room);
        pp_prefetch(ahead + place * sizeof(key), n * sizeof(key));
        if (n > 1 && p.width > 1)
            PP_PER_ISA(pp_sort_words)(sorter->call, words, n);
        unpack(sorter, range, &p, PP_PER_ISA(pp_gather), bin, words, n, place, from);
        place += n;
    }
    return SORTED;
}

/* ---- The choice ---- */

static bool sort_by_words(const pp_leaf_sorter *sorter, const pp_range *range, int n)
{
    const int goal = pp_network_goal(PP_VECTOR_BYTES);
    const bool is_long = n > MIN_BINS * goal && range->spare.keys;
    const pp_bounds bounds = bounds_of((lane)sorter->flip, (const key *)range->at.keys, n, is_long);
    if (sorter->is_wide)
        return sort_wide(sorter, range, bounds);
    outcome result = UNEVEN;
    if (is_long)
        result =
            sort_binned(sorter, range, bounds, (int)pp_min(pp_divide_up(n, goal), PP_CACHED_WAYS));
    if (result == UNEVEN)
        result = sort_unbinned(sorter, range, bounds);
    if (result != SORTED)
        return !sorter->is_narrow && sort_wide(sorter, range, bounds);
    pp_note_method(sorter->call, "32-bit words");
    return true;
}

bool PP_PER_ELEMENT(pp_sort_leaf)(const pp_leaf_sorter *sorter, const pp_range *range)
{
    const size_t value_size = sorter->value_size;
    const lane flip = (lane)sorter->flip;
    const int n = (int)range->n;
    const bool is_few =
        n <= FEW && value_size <= MAX_HELD_SIZE && !range->dropped && !range->is_numbered;
    if (is_few && n <= PP_TINY_ITEMS)
        sort_tiny(flip, value_size, range, n);
    else if (is_few && value_size && !fits_register(n, value_size))
        sort_few(flip, value_size, range, n);
    else if (keys_in_order(flip, (const key *)range->at.keys, n))
        pp_send_home(range, sizeof(key), value_size);
    else
        return sort_by_words(sorter, range, n);
    return true;
}
