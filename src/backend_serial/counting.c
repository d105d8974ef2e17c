/* Sorts integer keys of 8 or 16 bits, without values, by counting each and writing them afresh. */
#include <string.h>

#include "backend_serial/sort.h"

/* A tally of 16-bit keys is larger than the first cache. Counts are fetched this far ahead. */
enum { LEAD = 16 };

size_t pp_tally_bytes(const pp_sort_args *args)
{
    const size_t key_size = pp_type_size(args->key_type);
    return key_size <= 2 && !args->value_size ? sizeof(int64_t) << 8 * key_size : 0;
}

void pp_tally_keys(const pp_sorter *sorter, const void *keys, int64_t n, int64_t *tally)
{
    memset(tally, 0, sizeof *tally << 8 * sorter->key_size);
    if (sorter->key_size == 1) {
        for (int64_t i = 0; i < n; i++)
            tally[((const uint8_t *)keys)[i]]++;
    } else {
        const uint16_t *wide = keys;
        for (int64_t i = 0; i < n; i++) {
            __builtin_prefetch(&tally[wide[pp_min(i + LEAD, n - 1)]], 1);
            tally[wide[i]]++;
        }
    }
}

void pp_write_tallied(const pp_sorter *sorter, const int64_t *tally, void *keys, int64_t begin,
                      int64_t end)
{
    int64_t run_end = 0;
    for (uint64_t rank = 0; run_end < end; rank++) {
        const uint64_t key = rank ^ sorter->leaf.flip;
        const int64_t from = pp_max(run_end, begin);
        run_end += tally[key];
        const int64_t to = pp_min(run_end, end);
        if (sorter->key_size == 2) {
            for (int64_t i = from; i < to; i++)
                ((uint16_t *)keys)[i] = (uint16_t)key;
        } else if (from < to) {
            memset((uint8_t *)keys + from, (int)key, to - from);
        }
    }
}
