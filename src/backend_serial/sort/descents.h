/* Finds keys that are out of order. */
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

#endif
