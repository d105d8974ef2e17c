/* Counting sort for integer keys of 8 or 16 bits without values: makes a histogram of the keys, and
 * writes them afresh from it. */
#include <string.h>

#include "backend_serial/common/slots.h"
#include "backend_serial/common/word.h"
#include "backend_serial/simd/cache.h"
#include "backend_serial/sort/buckets.h"
#include "backend_serial/sort/sort.h"

static size_t table_bytes(size_t key_size)
{
    return (sizeof(int64_t) + sizeof(uint8_t)) << 8 * key_size;
}

size_t pp_histogram_bytes(const pp_sort_args *args)
{
    const size_t key_size = pp_type_size(args->key_type);
    const bool are_countable = key_size <= 2 && !pp_is_float(args->key_type) && !args->value_size;
    return are_countable ? table_bytes(key_size) : 0;
}

/* For 16-bit keys, each count's low byte is kept in a table that mostly fits the first cache. Bytes
 * take turns among several counters, since an addition waits for the last one to its counter. */
PP_INLINE void count_keys(const void *keys, size_t size, int64_t n, int64_t *histogram)
{
    enum { COUNTERS = 4 };
    int64_t counters[COUNTERS][UINT8_MAX + 1] = {0};
    const size_t entries = (size_t)1 << 8 * size;
    uint8_t *low_bytes = (uint8_t *)(histogram + entries);
    memset(histogram, 0, entries * (sizeof *histogram + sizeof *low_bytes));
    int64_t at = 0;
    for (; at + PP_GROUP <= n; at += PP_GROUP) {
        const char *group = (const char *)keys + at * size;
        pp_prefetch_ahead(group, 1);
        if (pp_word_at(group, size, 0) == pp_word_at(group, size, PP_GROUP - 1) &&
            memcmp(group, group + size, (PP_GROUP - 1) * size) == 0) {
            histogram[pp_word_at(group, size, 0)] += PP_GROUP;
            continue;
        }
        PP_UNROLL
        for (int i = 0; i < PP_GROUP; i++) {
            const size_t key = pp_word_at(group, size, i);
            if (size == 1)
                counters[i % COUNTERS][key]++;
            else if (__builtin_expect(++low_bytes[key] == 0, 0))
                histogram[key] += UINT8_MAX + 1;
        }
    }
    for (; at < n; at++)
        histogram[pp_word_at(keys, size, at)]++;
    for (size_t key = 0; size > 1 && key < entries; key++)
        histogram[key] += low_bytes[key];
    for (int i = 0; size == 1 && i < COUNTERS; i++) {
        for (size_t key = 0; key < entries; key++)
            histogram[key] += counters[i][key];
    }
}

void pp_count_keys(const pp_sorter *sorter, const void *keys, int64_t n, int64_t *histogram)
{
    pp_note_method(sorter->leaf.call, "counting sort");
    if (sorter->key_size == 1)
        count_keys(keys, 1, n, histogram);
    else
        count_keys(keys, 2, n, histogram);
}

void pp_write_counted(const pp_sorter *sorter, const int64_t *histogram, void *keys, int64_t begin,
                      int64_t end)
{
    int64_t run_end = 0;
    for (uint64_t rank = 0; run_end < end; rank++) {
        const uint64_t key = rank ^ sorter->leaf.flip;
        const int64_t from = pp_max(run_end, begin);
        run_end += histogram[key];
        const int64_t to = pp_min(run_end, end);
        if (sorter->key_size == 2) {
            for (int64_t i = from; i < to; i++)
                ((uint16_t *)keys)[i] = (uint16_t)key;
        } else if (from < to) {
            memset((uint8_t *)keys + from, (int)key, to - from);
        }
    }
}

/* ---- On several threads ---- */

typedef struct counting {
    const pp_sorter *sorter;
    char *keys, *tables;
    int64_t n, parts;
} counting;

static int64_t *table_of(const counting *c, int64_t part)
{
    return (int64_t *)(c->tables + part * table_bytes(c->sorter->key_size));
}

static void count_parts(void *argument, pp_part part)
{
    const counting *c = argument;
    const int64_t length = pp_divide_up(c->n, c->parts);
    for (int64_t i = part.begin; i < part.end; i++) {
        const int64_t begin = pp_min(i * length, c->n);
        pp_count_keys(c->sorter, c->keys + begin * c->sorter->key_size,
                      pp_min(length, c->n - begin), table_of(c, i));
    }
}

static void add_tables(void *argument, pp_part part)
{
    const counting *c = argument;
    int64_t *const sum = table_of(c, 0);
    for (int64_t i = 1; i < c->parts; i++) {
        const int64_t *const table = table_of(c, i);
        for (int64_t key = part.begin; key < part.end; key++)
            sum[key] += table[key];
    }
}

void pp_count_in_parts(const pp_sorter *sorter, const void *keys, int64_t n, int64_t parts,
                       int64_t *histograms)
{
    const pp_call *const call = sorter->leaf.call;
    counting c = {sorter, (char *)keys, (char *)histograms, n, parts};
    call->parallel_for(call, parts, 1, count_parts, &c);
    call->parallel_for(call, INT64_C(1) << 8 * sorter->key_size, pp_divide_up(PP_SORT_GRAIN, parts),
                       add_tables, &c);
}

static void write_part(void *argument, pp_part part)
{
    const counting *c = argument;
    pp_write_counted(c->sorter, table_of(c, 0), c->keys, part.begin, part.end);
}

void pp_write_counted_in_parts(const pp_sorter *sorter, const int64_t *histogram, void *keys,
                               int64_t n)
{
    const pp_call *const call = sorter->leaf.call;
    call->parallel_for(call, n, PP_PASS_GRAIN, write_part,
                       &(counting){sorter, keys, (char *)histogram, .n = n});
}
