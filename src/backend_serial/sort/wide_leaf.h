/* Sorts a leaf whatever its keys, through 64-bit words: a key's distance from the least, above its
 * item's index. The words are distinct, so the quicksort orders them stably.
 *
 * Only a 64-bit key can lose bits to the index. It loses none if it is near one of two keys that
 * are taken as typical, so outliers or a second cluster cost little. With dropped_bits.h, the worst
 * case is two quicksorts.
 */
#ifndef PP_WIDE_LEAF_H
#define PP_WIDE_LEAF_H

#include "backend_serial/sort/dropped_bits.h"

enum { TYPICAL_KEYS = 4 };

typedef uint64_t wide_word __attribute__((may_alias));

/* Elements cannot be gathered in place, so those at home are copied out. The room after the `used`
 * bytes of words is in the cache, and is taken if it is enough. */
PP_INLINE const char *copy_out(const pp_leaf_sorter *sorter, int64_t used, const char *at,
                               char *spare, int64_t bytes)
{
    return memcpy(used + bytes <= sorter->word_bytes ? (char *)sorter->words + used : spare, at,
                  bytes);
}

/* Gathers the keys of n sorted words, and puts those right whose prefixes tie. They belong from
 * `place` on. That takes room for all of them, even if only `kept` go home. */
PP_INLINE void gather_and_settle(const prefixes *p, const pp_range *range, pp_move_by_words *move,
                                 uint32_t *words, int n, int place, int kept)
{
    key *const home = (key *)range->home.keys + place;
    const bool fits = kept == n || range->at.keys == range->home.keys;
    key *const keys = fits ? home : (key *)range->spare.keys + place;
    move((char *)keys, p->from, sizeof(key), words, (1U << p->index_bits) - 1, n);
    settle(p, keys, words, n);
    if (keys != home)
        memcpy(home, keys, kept * sizeof(key));
}

/* A word's prefix is offset >> dropped, plus the offset's place in each of two windows. The sum
 * rises with the key, and within a window it tells every key apart. */
typedef struct windows {
    int dropped;
    lane starts[2], lasts[2];
} windows;

PP_INLINE windows choose_windows(prefixes p, int n, uint64_t span)
{
    const int bits = 64 - p.index_bits;
    if (!(span >> bits))
        return (windows){0};
    windows w = {.dropped = pp_excess_bits(span, bits - 2)};
    const lane size = (lane)(UINT64_C(1) << (bits - 2));
    lane middles[2] = {0};
    for (int i = 0; i < TYPICAL_KEYS; i++) {
        const key typical = ((const key *)p.from)[(2 * i + 1) * n / (2 * TYPICAL_KEYS)];
        const lane offset = rank_of(typical, p.flip) - p.low;
        middles[0] = i ? middles[0] : offset;
        /* The second lies outside the first one's window, if any does. */
        const lane distance = offset > middles[0] ? offset - middles[0] : middles[0] - offset;
        middles[1] = distance > size / 2 ? offset : middles[1];
    }
    for (int i = 0; i < 2; i++) {
        w.starts[i] = middles[i] < size / 2 ? 0 : middles[i] - size / 2;
        w.starts[i] = w.starts[i] > -size ? -size : w.starts[i];
        w.lasts[i] = w.starts[i] + (size - 1);
    }
    return w;
}

PP_INLINE vec wide_prefixes(windows w, vec offsets)
{
    vec sum = (offsets >> w.dropped) - (w.starts[0] + w.starts[1]);
    PP_UNROLL
    for (int i = 0; i < 2; i++)
        sum += lesser(greater(offsets, splat(w.starts[i])), splat(w.lasts[i]));
    return sum;
}

PP_INLINE void pack_wide(prefixes p, windows w, wide_word *restrict words, int n)
{
    const key *restrict keys = (const key *)p.from;
    if (PP_BITS == 64 && w.dropped) {
        vec indices = lane_numbers();
        for (int i = 0; i < n; i += LANES, indices += LANES)
            store(words + i,
                  wide_prefixes(w, offsets_at(p, keys + i, n - i)) << p.index_bits | indices);
        /* The network takes whole vectors. */
        store(words + n, splat(LANE_MAX));
        return;
    }
    for (uint64_t i = 0; i < (uint64_t)n; i++)
        words[i] = (uint64_t)(lane)(rank_of(keys[i], p.flip) - p.low) << p.index_bits | i;
}

/* Leaves only the indices, as 32-bit words in the same place. Rebuilds the keys unless null. */
PP_INLINE void unpack_wide(prefixes p, wide_word *words, int n, key *keys)
{
    typedef uint64_t wide_vec __attribute__((vector_size(LANES * sizeof(uint64_t))));
    for (int i = 0; i < n; i += LANES) {
        wide_vec v;
        memcpy(&v, words + i, sizeof v);
        const word_vec indices = __builtin_convertvector(v, word_vec) & ((1U << p.index_bits) - 1);
        store_words((uint32_t *)words + i, indices);
        if (keys)
            store_keys(keys + i, n - i,
                       (__builtin_convertvector(v >> p.index_bits, vec) + p.low) ^ p.flip);
    }
}

/* Fails if there is too little room. */
PP_NOINLINE bool sort_wide(const pp_leaf_sorter *sorter, const pp_range *range, pp_bounds bounds)
{
    const int n = (int)range->n, index_bits = pp_floor_log2(n - 1) + 1;
    const int64_t size = (int64_t)sorter->value_size, used = pp_word_bytes(n);
    const int64_t copied = range->spare.keys ? 0 : n * pp_max(sizeof(key), size);
    if (pp_max(2 * used, used + copied) > sorter->word_bytes)
        return false;
    pp_note_method(sorter->call, "64-bit words");
    prefixes p = {sorter->call,     range->at.keys, (lane)sorter->flip,
                  (lane)bounds.low, index_bits,     0};
    const uint64_t span = bounds.high - bounds.low;
    const windows w = choose_windows(p, n, span);
    const int dropped = p.dropped = w.dropped;
    uint32_t *words = sorter->words;
    pack_wide(p, w, (wide_word *)words, n);
    /* The partitions leave memory idle, and the keys after these are likely to be next. */
    pp_quicksorter q = {.call = p.call, .next = range->at.keys + n * sizeof(key)};
    const uint64_t last = dropped ? UINT64_MAX : ((span + 1) << index_bits) - 1;
    if (PP_BITS == 64 && dropped && n <= BLOCK_KEYS)
        PP_PER_ISA(pp_bitonic_sort_u64)((uint64_t *)words, (int)pp_divide_up(n, LANES));
    else
        PP_PER_ISA(pp_quicksort_u64).sort_words(&q, words, n, (pp_bounds){0, last});

    const bool is_home = range->at.keys == range->home.keys;
    const uint32_t mask = (1U << index_bits) - 1;
    const int kept = (int)pp_kept(range);
    if (!are_floats(p.flip) && !dropped) {
        unpack_wide(p, (wide_word *)words, kept, (key *)range->home.keys);
    } else {
        unpack_wide(p, (wide_word *)words, n, NULL);
        if (is_home)
            p.from = copy_out(sorter, used, p.from, range->spare.keys, n * (int64_t)sizeof(key));
        if (PP_BITS == 64 && dropped)
            gather_and_settle(&p, range, PP_PER_ISA(pp_gather), words, n, 0, kept);
        else
            PP_PER_ISA(pp_gather)(range->home.keys, p.from, sizeof(key), words, mask, kept);
    }
    if (range->is_numbered) {
        PP_PER_ISA(pp_index_words)(range->home.values, size, range->first_index, words, mask, kept);
    } else if (size) {
        const char *values = range->at.values;
        if (is_home)
            values = copy_out(sorter, used, values, range->spare.values, n * size);
        PP_PER_ISA(pp_gather)(range->home.values, values, size, words, mask, kept);
    }
    return true;
}

#endif
