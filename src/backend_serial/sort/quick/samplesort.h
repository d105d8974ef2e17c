/* Sorts bare keys that are too many for a cache or for one thread. */
#ifndef PP_SAMPLESORT_H
#define PP_SAMPLESORT_H

#include "backend_serial/sort/quick/partial.h"

/* The fewest items that keep a thread busy for some tens of microseconds. */
enum { PP_SORT_GRAIN = 8 << 10 };

/* They are sorted in place if that is where they are wanted, and otherwise only read. */
typedef struct pp_bare_keys {
    pp_encoding encoding;
    size_t size;
    char *keys;
    char *spare; /* room for as many */
    int64_t n;
    pp_wanted wanted;
    char *room; /* unless they are sorted in place: for as many, and one more for each thread */
} pp_bare_keys;

/* On one thread the quicksort is as fast until the keys are far too many for the caches. */
static inline bool pp_samplesort_pays_alone(int64_t n, size_t key_size)
{
    return n * key_size >= 48 << 20;
}

/* By the quicksort, on one thread. */
static inline void pp_quicksort(pp_quicksorter *q, const pp_bare_keys *b)
{
    if (b->wanted.out == b->keys)
        pp_get_quicksort(b->size)->sort_keys(q, b->keys, b->n, b->spare);
    else
        pp_get_partial(b->size)->select_keys(q, b->keys, b->n, &b->wanted, b->room, b->spare);
}

/* The bytes of tables for up to n keys. */
size_t pp_samplesort_bytes(int64_t n, size_t key_size, int threads);

/* Runs on the calling thread if `threads` is 1, and otherwise through the call's parallel_for. */
void pp_samplesort(const pp_call *call, int threads, const pp_bare_keys *bare, void *tables);

/* ---- splitters.c, which the stable sort uses too ---- */

/* Copies one key from each of `count` equal strides. The places depend only on n. */
void pp_draw_sample(const char *keys, size_t size, int64_t n, char *sample, int count);

void pp_sort_sample(const pp_call *call, uint64_t *sample, int64_t count);

/* Takes a sorted sample of ranks or words, and writes the last one of each bucket but the last.
 * A key that would end several buckets gets one to itself, and leaves the others empty. */
void pp_choose_splitters(const uint64_t *sample, int count, uint64_t *splitters, int ways);

#endif
