/* Reads past keys that hold nothing of interest, as fast as the caches deliver them. */
#ifndef PP_SKIP_H
#define PP_SKIP_H

#include "backend_serial/sort/quick/lanes.h"

/* The vectors that are read between two branches. */
enum { SKIP_BATCH = 16 };

/* Whether so many vectors hold a key that is sought. */
typedef bool vectors_test(const bare_key *keys, int vectors, lane key);

/* How many keys lie before the next multiple of a vector's size. */
PP_INLINE int misaligned_keys(const bare_key *keys)
{
    return (int)(-(uintptr_t)keys % sizeof(vec) / sizeof *keys);
}

/* Returns n if no key from `at` on is sought, or else a place at most a batch before the first.
 * There is at least a vector of keys. */
PP_INLINE int64_t skip(vectors_test *is_sought, lane key, const bare_key *keys, int64_t at,
                       int64_t n)
{
    if (at + LANES < n) {
        if (is_sought(keys + at, 1, key))
            return at;
        at += LANES - (int64_t)((uintptr_t)(keys + at) % sizeof(vec) / sizeof *keys);
    }
    for (; at + SKIP_BATCH * LANES <= n; at += SKIP_BATCH * LANES) {
        if (is_sought(keys + at, SKIP_BATCH, key))
            return at;
    }
    for (; at + 4 * LANES <= n; at += 4 * LANES) {
        if (is_sought(keys + at, 4, key))
            return at;
    }
    for (; at + LANES < n; at += LANES) {
        if (is_sought(keys + at, 1, key))
            return at;
    }
    return at < n && is_sought(keys + n - LANES, 1, key) ? at : n;
}

PP_INLINE bool has_other_key(const bare_key *keys, int vectors, lane key)
{
    vec differences[2] = {0};
    PP_UNROLL
    for (int i = 0; i < vectors; i++)
        differences[i % 2] |= load(keys + i * LANES) ^ key;
    return any(differences[0] | differences[1]);
}

#endif
