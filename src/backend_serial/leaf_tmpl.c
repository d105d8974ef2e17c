/* Sorts a leaf or a short row with the network for 32-bit words.
 *
 * A key that fits a word, and has no value, is sorted as its rank. Any other item becomes a word
 * with the leading bits of its rank above its index: the index makes the order stable, and says
 * where to fetch the item from. The few words whose leading bits tie are then put right.
 */
#include "backend_serial/element.h"
#include "backend_serial/network.h"
#include "backend_serial/rank.h"

enum {
    /* Comparing every pair of so few is quicker than filling a vector. */
    TINY = 4,
    /* Tied words are put right by insertion up to here, and by the network above. */
    SHORT_TIE = 8,
};

pp_sort_leaf PP_PER_ELEMENT(pp_sort_leaf);

/* ---- Tiny leaves ---- */

PP_INLINE void place(char *to, const char *from, size_t size, const int *places, int n)
{
    char held[TINY * sizeof(uint64_t)];
    PP_UNROLL
    for (int i = 0; i < n; i++)
        memcpy(held + i * size, from + i * size, size);
    PP_UNROLL
    for (int i = 0; i < n; i++)
        memcpy(to + places[i] * size, held + i * size, size);
}

PP_INLINE void sort_tiny(const pp_sorter *sorter, const pp_range *range, int n)
{
    const pp_items at = range->at, home = range->home;
    const size_t value_size = sorter->value_size;
    lane ranks[TINY];
    int places[TINY] = {0};
    PP_UNROLL
    for (int i = 0; i < n; i++) {
        ranks[i] = rank_of(((const key *)at.keys)[i], (lane)sorter->flip);
        PP_UNROLL
        for (int j = 0; j < i; j++) {
            places[i] += ranks[j] <= ranks[i];
            places[j] += ranks[j] > ranks[i];
        }
    }
    place(home.keys, at.keys, sizeof(key), places, n);
    if (value_size == 4)
        place(home.values, at.values, 4, places, n);
    else if (value_size == 8)
        place(home.values, at.values, 8, places, n);
}

/* ---- Keys that are their own words ---- */

/* Fails, with nothing written, if a rank does not tell its key: at -0 or a NaN. */
static bool sort_bare_keys(const pp_sorter *sorter, const key *keys, key *home, int n)
{
    const lane flip = (lane)sorter->flip;
    uint32_t *words = sorter->words;
    vec lost = splat(0);
    for (int i = 0; i < n; i += LANES) {
        const vec bits = load_keys(keys + i, n - i, 0), ranks = ranks_of(bits, flip);
        lost |= bits ^ keys_of(ranks, flip);
        store(words + i, ranks);
    }
    if (PP_FLOAT && any(lost))
        return false;
    PP_PER_ISA(pp_sort_words)(words, n);
    for (int i = 0; i < n; i += LANES)
        store_keys(home + i, n - i, keys_of(load(words + i), flip));
    return true;
}

/* ---- Items that are sorted by index ---- */

typedef struct leaf {
    const key *keys;
    lane flip;
    int index_bits;
    uint32_t index_mask;
} leaf;

PP_INLINE lane rank_behind(const leaf *l, uint32_t word)
{
    return rank_of(l->keys[word & l->index_mask], l->flip);
}

static void insert_tied(const leaf *l, uint32_t *words, int n)
{
    for (int i = 1; i < n; i++) {
        const uint32_t word = words[i];
        const lane rank = rank_behind(l, word);
        int j = i;
        for (; j > 0 && rank_behind(l, words[j - 1]) > rank; j--)
            words[j] = words[j - 1];
        words[j] = word;
    }
}

/* Sorts tied words again, by the bits that vary among them. Returns whether any were left out. */
static bool repack_tied(const leaf *l, uint32_t *words, int n)
{
    lane low = LANE_MAX, high = 0;
    for (int i = 0; i < n; i++) {
        const lane rank = rank_behind(l, words[i]);
        low = rank < low ? rank : low;
        high = rank > high ? rank : high;
    }
    if (low == high)
        return false;
    const int dropped = pp_excess_bits(high - low, 32 - l->index_bits);
    for (int i = 0; i < n; i++) {
        const uint32_t leading = (uint32_t)((rank_behind(l, words[i]) - low) >> dropped);
        words[i] = leading << l->index_bits | (words[i] & l->index_mask);
    }
    PP_PER_ISA(pp_sort_words)(words, n);
    return dropped;
}

static void settle_ties(const leaf *l, uint32_t *words, int n)
{
    for (int end = 0;;) {
        const int begin = PP_PER_ISA(pp_find_tie)(words, end, n, l->index_bits);
        if (begin == n)
            return;
        end = begin + 2;
        while (end < n && (words[end] ^ words[begin]) <= l->index_mask)
            end++;
        if (end - begin <= SHORT_TIE)
            insert_tied(l, words + begin, end - begin);
        else if (repack_tied(l, words + begin, end - begin))
            settle_ties(l, words + begin, end - begin);
    }
}

static void sort_by_index(const pp_sorter *sorter, const pp_range *range, int n)
{
    const int index_bits = pp_floor_log2(n - 1) + 1;
    const leaf l = {(const key *)range->at.keys, (lane)sorter->flip, index_bits,
                    (UINT32_C(1) << index_bits) - 1};
    const pp_bounds bounds = PP_BITS < 32 ? (pp_bounds){0} : bounds_of(l.flip, l.keys, n, false);
    const int dropped = pp_excess_bits(bounds.high - bounds.low, 32 - index_bits);
    uint32_t *words = sorter->words;

    word_vec indices = to_words(lane_numbers());
    for (int i = 0; i < n; i += LANES, indices += LANES) {
        const vec ranks = ranks_of(load_keys(l.keys + i, n - i, 0), l.flip);
        const word_vec leading = to_words((ranks - (lane)bounds.low) >> dropped);
        store_words(words + i, leading << index_bits | indices);
    }
    pp_items from = range->at;
    if (from.keys == range->home.keys) {
        from = range->spare;
        pp_copy_items(sorter, from, range->at, n);
    }
    PP_PER_ISA(pp_sort_words)(words, n);
    if (dropped)
        settle_ties(&l, words, n);

    const pp_items home = range->home;
    PP_PER_ISA(pp_gather)(home.keys, from.keys, sizeof(key), words, l.index_mask, n);
    if (sorter->value_size)
        PP_PER_ISA(pp_gather)(home.values, from.values, sorter->value_size, words, l.index_mask, n);
}

void PP_PER_ELEMENT(pp_sort_leaf)(const pp_sorter *sorter, const pp_range *range)
{
    const key *keys = (const key *)range->at.keys;
    const size_t value_size = sorter->value_size;
    const int n = (int)range->n;
    if (n <= TINY && (value_size == 0 || value_size == 4 || value_size == 8)) {
        if (n == 2)
            sort_tiny(sorter, range, 2);
        else if (n == 3)
            sort_tiny(sorter, range, 3);
        else
            sort_tiny(sorter, range, 4);
    } else if (keys_in_order((lane)sorter->flip, keys, n)) {
        pp_copy_items(sorter, range->home, range->at, n);
    } else if (PP_BITS > 32 || value_size ||
               !sort_bare_keys(sorter, keys, (key *)range->home.keys, n)) {
        sort_by_index(sorter, range, n);
    }
}
