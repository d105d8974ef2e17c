/* Finds keys that are out of order, and puts right by insertion those that were sorted by their
 * leading bits alone. Equal keys thus cost nothing. The words move with their keys. */
#ifndef PP_DESCENTS_H
#define PP_DESCENTS_H

#include "backend_serial/common/rank.h"

/* The first i from `start` on whose key belongs before the one ahead of it, or n. */
PP_INLINE int find_descent(lane flip, const key *keys, int start, int n)
{
    for (int i = start; i < n; i += LANES) {
        const vec before = ranks_of(load_keys(keys + i - 1, n - i, 0), flip);
        const vec descents = (vec)(before > ranks_of(load_keys(keys + i, n - i, 0), flip));
        if (any(descents))
            return i + __builtin_ctzll(lane_bits(descents));
    }
    return n;
}

/* The keys that are read between two branches. */
enum { STEP = 4 * LANES };

PP_INLINE bool keys_in_order(lane flip, const key *keys, int64_t n)
{
    /* Most keys that are out of order show it at once. */
    if (find_descent(flip, keys, 1, (int)pp_min(n, LANES + 1)) < pp_min(n, LANES + 1))
        return false;
    int64_t at = 0;
    for (; at + STEP + LANES <= n; at += STEP) {
        vec descents = splat(0), ranks = ranks_of(load_keys(keys + at, LANES, 0), flip);
        PP_UNROLL
        for (int i = 0; i < STEP; i += LANES) {
            const vec later = ranks_of(load_keys(keys + at + i + LANES, LANES, 0), flip);
            descents |= (vec)(ranks > shuffle(ranks, later, lane_numbers() + 1));
            ranks = later;
        }
        if (any(descents))
            return false;
        pp_prefetch_ahead(keys + at, STEP * sizeof(key));
    }
    return find_descent(flip, keys + at, 1, (int)(n - at)) == n - at;
}

/* One step of an insertion sort. Returns how far key i moved. */
PP_INLINE int insert(lane flip, key *keys, uint32_t *words, int i)
{
    const key moving = keys[i];
    const lane rank = rank_of(moving, flip);
    const uint32_t word = words[i];
    int j = i;
    for (; j > 0 && rank_of(keys[j - 1], flip) > rank; j--) {
        keys[j] = keys[j - 1];
        words[j] = words[j - 1];
    }
    keys[j] = moving;
    words[j] = word;
    return i - j;
}

/* Fails once it has made more moves than the budget allows. */
PP_INLINE bool settle_by_insertion(lane flip, key *keys, uint32_t *words, int n, int *budget)
{
    for (int i = 1; (i = find_descent(flip, keys, i, n)) < n; i++) {
        *budget -= insert(flip, keys, words, i);
        if (*budget < 0)
            return false;
    }
    return true;
}

#endif
