/* The quicksort's first look at its keys, for those that one read would finish. */
#ifndef PP_FIRST_LOOK_H
#define PP_FIRST_LOOK_H

#include "backend_serial/sort/quick/float_ties.h"
#include "backend_serial/sort/quick/pivots.h"

enum {
    /* Fewer keys than this are sorted about as soon as they are found to be in order. */
    MIN_CHECKED_KEYS = 64,
    /* Keys with fewer changes are counted so soon that a vain look for a descent would show. */
    MIN_CHECKED_CHANGES = 4,
};

/* How many keys at the start are known to be equal. Only keys that may all be are read. */
PP_INLINE int64_t leading_run(const bare_key *keys, int64_t n)
{
    if (n < MIN_CHECKED_KEYS || (keys[0] ^ keys[n / 2]) | (keys[0] ^ keys[n - 1]))
        return 0;
    return skip(has_other_key, keys[0], keys, 0, n);
}

/* How often the key changes along a few places, whose distances follow no period. */
PP_INLINE int count_changes(const bare_key *keys, int64_t n)
{
    static const uint8_t places[] = {3, 29, 66, 97, 128, 163, 187, 229, 251}; /* in 256ths */
    int changes = 0;
    PP_UNROLL
    for (size_t i = 1; i < sizeof places; i++)
        changes += keys[n * places[i - 1] >> 8] != keys[n * places[i] >> 8];
    return changes;
}

PP_INLINE lane_set descents_at(pp_encoding e, const bare_key *keys)
{
    e.flip ^= LANE_SIGN;
    return lanes_greater((signed_vec)words_of(e, load(keys)),
                         (signed_vec)words_of(e, load(keys + 1)));
}

PP_NOINLINE bool words_rise(pp_encoding e, const bare_key *keys, int64_t n)
{
    int64_t at = 0;
    for (; at + 4 * LANES < n; at += 4 * LANES) {
        lane_set descents = 0;
        PP_UNROLL
        for (int i = 0; i < 4; i++)
            descents |= descents_at(e, keys + at + i * LANES);
        if (descents)
            return false;
        pp_prefetch_ahead(keys + at, 1);
    }
    for (; at + LANES < n; at += LANES) {
        if (descents_at(e, keys + at))
            return false;
    }
    return true;
}

/* Most keys that are out of order show it in the last vector. Rising words leave any negative NaN
 * at an end, and that is the wrong one. */
PP_INLINE bool in_order(pp_encoding e, const bare_key *keys, int64_t n)
{
    return n >= MIN_CHECKED_KEYS && !descents_at(e, keys + n - 1 - LANES) &&
           !(e.magnitude && keys[pp_nans_go_first(e) ? n - 1 : 0] > (LANE_SIGN | INFINITE)) &&
           (n <= COUNTED_KEYS || count_changes(keys, n) >= MIN_CHECKED_CHANGES) &&
           words_rise(e, keys, n);
}

#endif
