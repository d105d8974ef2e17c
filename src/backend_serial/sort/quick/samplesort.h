/* Sorts bare keys that are too many for a cache or for one thread. */
#ifndef PP_SAMPLESORT_H
#define PP_SAMPLESORT_H

#include "backend_serial/sort/quick/quicksort.h"

/* The fewest items that keep a thread busy for some tens of microseconds. */
enum { PP_SORT_GRAIN = 8 << 10 };

typedef struct pp_bare_keys {
    pp_encoding encoding;
    size_t size;
    char *keys;
    char *spare; /* room for as many */
    int64_t n;
} pp_bare_keys;

/* On one thread the quicksort is as fast until the keys are far too many for the caches. */
static inline bool pp_samplesort_pays_alone(int64_t n, size_t key_size)
{
    return n * key_size >= 48 << 20;
}

/* The bytes of tables for up to n keys. */
size_t pp_samplesort_bytes(int64_t n, size_t key_size, int threads);

/* Runs on the calling thread if `threads` is 1, and otherwise through the call's parallel_for. */
void pp_samplesort(const pp_call *call, int threads, const pp_bare_keys *bare, void *tables);

/* ---- splitters.c, which the stable sort uses too ---- */

/* Copies one key from each of `count` equal strides. The places depend only on n. */
void pp_draw_sample(const char *keys, size_t size, int64_t n, char *sample, int count);

/* Sorts a sample of `count` ranks or words, and writes the last one of each bucket but the last.
 * A key that would end several buckets gets one to itself, and leaves the others empty. */
void pp_choose_splitters(const pp_call *call, uint64_t *sample, int count, uint64_t *splitters,
                         int ways);

/* `lasts` has each bucket's greatest word. */
static inline bool pp_is_equality_bucket(const uint64_t *lasts, int bucket)
{
    return lasts[bucket] == (bucket ? lasts[bucket - 1] + 1 : 0);
}

typedef struct pp_partitioning {
    pp_quicksorter *quicksorter;
    char *keys;
    size_t size;
    const uint64_t *lasts; /* each bucket's greatest word */
    uint32_t *starts;
} pp_partitioning;

/* Partitions the keys from starts[first] to starts[end] - 1 among those buckets, and sets the
 * starts between. */
void pp_partition_among(const pp_partitioning *p, int first, int end);

#endif
