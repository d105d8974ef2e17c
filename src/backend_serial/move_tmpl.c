/* The two passes of a split: count the buckets, then scatter the items to them.
 *
 * Both take a block at a time, whose buckets a vector kernel works out first. Keys and values are
 * then moved apart, as opaque elements. Outside the cache, each bucket gathers a burst of whole
 * cache lines and streams it out, so the destination is never read.
 */
#define LANE_BITS 32
#include "backend_serial/element.h"
#include "backend_serial/sort.h"
#include "backend_serial/vector.h"

enum { BLOCK = 512, BURST = PP_BURST_BYTES };

static void classify(const pp_sorter *sorter, const pp_map *map, const char *keys, int n,
                     uint32_t *restrict buckets)
{
    const uint32_t *restrict curve = map->curve;
    sorter->keys->classify(sorter->flip, map, keys, n, buckets);
    if (!curve)
        return;
    for (int i = 0; i < n; i++)
        buckets[i] = pp_curve_at(curve, buckets[i]);
}

static void count(const pp_sorter *sorter, const pp_map *map, const char *keys, int64_t n)
{
    _Alignas(vec) uint32_t buckets[BLOCK];
    int64_t *counts = sorter->counts;
    memset(counts, 0, map->ways * sizeof *counts);
    for (int64_t at = 0; at < n; at += BLOCK) {
        const int size = (int)pp_min(BLOCK, n - at);
        classify(sorter, map, keys + at * sorter->key_size, size, buckets);
        _Pragma("GCC unroll 4") for (int i = 0; i < size; i++) counts[buckets[i]]++;
    }
}

/* ---- Scatter ---- */

/* One of the two arrays. A burst is laid out like the aligned bytes that it will be written to. */
typedef struct column {
    pp_cursors cursors;
    const char *from;
    size_t size;
    bool streams;
} column;

static column open_column(pp_cursors cursors, const char *from, char *to, size_t size,
                          const int64_t *starts, int ways, bool streams)
{
    /* No element may straddle two bursts. */
    streams = streams && BURST % size == 0 && (uintptr_t)to % size == 0;
    for (int b = 0; b < ways; b++)
        cursors.next[b] = to + starts[b] * size;
    for (size_t b = 0; streams && b < (size_t)ways; b++)
        cursors.burst_next[b] = cursors.bursts + b * BURST + (uintptr_t)cursors.next[b] % BURST;
    return (column){cursors, from, size, streams};
}

/* Writes out a burst up to `end`. Its first bytes may belong to another bucket or thread. */
static char *write_partial_burst(char *to, const char *burst, const char *end)
{
    const char *start = burst + (uintptr_t)to % BURST;
    memcpy(to, start, end - start);
    return to + (end - start);
}

static void close_column(const column *c, int ways)
{
    const pp_cursors *cursors = &c->cursors;
    for (size_t b = 0; c->streams && b < (size_t)ways; b++)
        write_partial_burst(cursors->next[b], cursors->bursts + b * BURST, cursors->burst_next[b]);
}

PP_INLINE char *write_burst(char *to, const char *burst)
{
    if ((uintptr_t)to % BURST)
        return write_partial_burst(to, burst, burst + BURST);
    PP_UNROLL
    for (size_t i = 0; i < BURST; i += sizeof(vec))
        stream_aligned(to + i, load(burst + i));
    return to + BURST;
}

PP_INLINE void move_in_bursts(const column *c, size_t size, const uint32_t *buckets, int n)
{
    char **next = c->cursors.next, **burst_next = c->cursors.burst_next;
    const char *from = c->from;
    _Pragma("GCC unroll 4") for (int i = 0; i < n; i++)
    {
        const uint32_t b = buckets[i];
        char *to = burst_next[b];
        pp_copy_element(to, from + i * size, size);
        to += size;
        if (__builtin_expect((uintptr_t)to % BURST == 0, 0)) {
            to -= BURST;
            next[b] = write_burst(next[b], to);
        }
        burst_next[b] = to;
    }
}

PP_INLINE void move_directly(const column *c, size_t size, const uint32_t *buckets, int n)
{
    char **next = c->cursors.next;
    const char *from = c->from;
    _Pragma("GCC unroll 4") for (int i = 0; i < n; i++)
    {
        const uint32_t b = buckets[i];
        char *to = next[b];
        next[b] = to + size;
        pp_copy_element(to, from + i * size, size);
        __builtin_prefetch(to + PP_CACHE_LINE, 1);
    }
}

PP_INLINE void move_as(const column *c, size_t size, const uint32_t *buckets, int n)
{
    if (c->streams)
        move_in_bursts(c, size, buckets, n);
    else
        move_directly(c, size, buckets, n);
}

static void move_block(column *c, const uint32_t *buckets, int n)
{
    switch (c->size) {
    case 4: move_as(c, 4, buckets, n); break;
    case 8: move_as(c, 8, buckets, n); break;
    default: move_as(c, c->size, buckets, n); break;
    }
    c->from += n * c->size;
}

static void scatter(const pp_sorter *sorter, const pp_map *map, pp_items from, pp_items to,
                    int64_t n, bool streams)
{
    _Alignas(vec) uint32_t buckets[BLOCK];
    column keys = open_column(sorter->key_cursors, from.keys, to.keys, sorter->key_size,
                              sorter->counts, map->ways, streams);
    column values = {0};
    if (sorter->value_size)
        values = open_column(sorter->value_cursors, from.values, to.values, sorter->value_size,
                             sorter->counts, map->ways, streams);
    for (int64_t at = 0; at < n; at += BLOCK) {
        const int size = (int)pp_min(BLOCK, n - at);
        classify(sorter, map, keys.from, size, buckets);
        move_block(&keys, buckets, size);
        if (values.size)
            move_block(&values, buckets, size);
    }
    close_column(&keys, map->ways);
    close_column(&values, map->ways);
    if (streams)
        pp_end_streaming();
}

/* ---- Copy ---- */

static void stream_bytes(void *destination, const void *source, size_t bytes)
{
    char *to = destination;
    const char *from = source;
    size_t at = (size_t)pp_min((int64_t)bytes, (int64_t)(-(uintptr_t)to % BURST));
    memcpy(to, from, at);
    for (; at + BURST <= bytes; at += BURST) {
        pp_prefetch_ahead(from + at, BURST);
        write_burst(to + at, from + at);
    }
    memcpy(to + at, from + at, bytes - at);
    pp_end_streaming();
}

const pp_move_kernels PP_PER_ISA(pp_move) = {
    .count = count,
    .scatter = scatter,
    .stream = stream_bytes,
};
