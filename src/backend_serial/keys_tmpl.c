/* All that a split needs to know about a type of key. The rest of it moves opaque bytes. */
#include "backend_serial/rank.h"

static bool in_order(uint64_t flip, const void *keys, int64_t n)
{
    return keys_in_order((lane)flip, keys, n);
}

static pp_bounds bounds(uint64_t flip, const void *keys, int64_t n)
{
    return bounds_of((lane)flip, keys, n, true);
}

static void classify(uint64_t flip, const pp_map *map, const void *keys, int n, uint32_t *buckets)
{
    const vec low = splat((lane)map->bounds.low), high = splat((lane)map->bounds.high);
    const int up = map->up, down = map->down, scale_bits = map->scale_bits;
    const uint32_t scale = map->scale;
    for (int i = 0; i < n; i += LANES) {
        const key *next = (const key *)keys + i;
        const vec ranks = ranks_of(load_keys(next, n - i, 0), (lane)flip);
        const vec x = (lesser(greater(ranks, low), high) - low) << up >> down;
        store_words(buckets + i, to_words(x) * scale >> scale_bits);
        pp_prefetch_ahead(next, 1);
    }
}

const pp_key_kernels PP_PER_ELEMENT(pp_keys) = {
    .in_order = in_order,
    .bounds = bounds,
    .classify = classify,
};
