/* One stable distribution, as in a pass of a radix sort: count the buckets, then scatter the items
 * to them.
 *
 * Both take a block at a time, whose buckets a vector kernel works out first. Keys and values are
 * then moved apart, as opaque elements. A large scatter uses software write combining (Wassenberg
 * and Sanders, 2011): each bucket fills a buffer of whole cache lines, which leaves by non-temporal
 * stores, so the destination is never read.
 */
#define LANE_BITS 32
#include "backend_serial/common/element.h"
#include "backend_serial/simd/vector.h"
#include "backend_serial/sort/buckets.h"
#include "backend_serial/sort/sort.h"

enum {
    BLOCK = PP_CLASSIFIED_KEYS,
    BUFFER = PP_BUFFER_BYTES,
    /* Stores leave in order, so each that missed the first cache would hold up the rest. Their
     * lines are asked for this many items ahead. */
    LEAD = 16,
};

PP_INLINE vec look_up(const uint32_t *table, vec indices)
{
#if defined(__AVX512F__)
    return (vec)_mm512_i32gather_epi32((__m512i)indices, table, sizeof *table);
#else
    vec entries = indices;
    PP_UNROLL
    for (int i = 0; i < LANES; i++)
        entries[i] = table[indices[i]];
    return entries;
#endif
}

static void classify(const pp_sorter *sorter, const pp_classifier *classifier, const char *keys,
                     int n, uint32_t *buckets)
{
    const uint32_t *curve = classifier->curve;
    const int up = classifier->up;
    sorter->classify->classify(sorter->leaf.flip, classifier, keys, n, buckets);
    for (int i = 0; curve && i < n; i += LANES) {
        const vec x = (load(buckets + i) & first_lanes((int)pp_min(LANES, n - i))) << up;
        const vec entries = look_up(curve, x >> 16);
        const vec height = (entries & 0xffff0000) + (entries & 0xffff) * (x & 0xffff);
        store(buckets + i, height >> (16 + PP_CURVE_FRACTION_BITS));
    }
}

static void count(const pp_sorter *sorter, const pp_classifier *classifier, const char *keys,
                  int64_t n, int64_t *counts)
{
    _Alignas(vec) uint32_t buckets[BLOCK];
    memset(counts, 0, classifier->ways * sizeof *counts);
    for (int64_t at = 0; at < n; at += BLOCK) {
        const int size = (int)pp_min(BLOCK, n - at);
        classify(sorter, classifier, keys + at * sorter->key_size, size, buckets);
        pp_count_buckets(counts, buckets, size);
    }
}

/* ---- Scatter ---- */

/* One of the two arrays. A buffer is laid out like the aligned bytes that it will be written to. */
typedef struct column {
    const char *from;
    char *to;
    size_t size;
    char *buffers; /* null: elements go straight to their places */
    const int64_t *starts;
} column;

typedef struct block {
    _Alignas(vec) uint32_t buckets[BLOCK];
    int64_t places[BLOCK];
    int n;
} block;

static column open_column(const char *from, char *to, size_t size, char *buffers,
                          const int64_t *starts)
{
    /* No element may straddle two buffers. */
    const bool fits = size && BUFFER % size == 0 && (uintptr_t)to % size == 0;
    return (column){from, to, size, fits ? buffers : NULL, starts};
}

/* Writes the bytes that a buffer holds, less any that belong to the bucket or thread before. */
static void write_partial_buffer(const column *c, size_t bucket, size_t held, char *end)
{
    const size_t bytes = pp_min((int64_t)held, end - (c->to + c->starts[bucket] * c->size));
    memcpy(end - bytes, c->buffers + bucket * BUFFER + held - bytes, bytes);
}

static void close_column(const column *c, const int64_t *ends, int ways)
{
    for (int b = 0; c->buffers && b < ways; b++) {
        char *end = c->to + ends[b] * c->size;
        write_partial_buffer(c, b, (uintptr_t)end % BUFFER, end);
    }
}

PP_INLINE void write_buffer(const column *c, size_t size, size_t bucket, int64_t last_place)
{
    char *end = c->to + (last_place + 1) * size;
    if ((last_place + 1 - c->starts[bucket]) * size >= BUFFER)
        store_line_pair(end - BUFFER, c->buffers + bucket * BUFFER);
    else
        write_partial_buffer(c, bucket, BUFFER, end);
}

/* Wide elements are read faster than the hardware prefetches them among so many other streams. */
PP_INLINE void prefetch_source(const char *element, size_t size)
{
    if (size > sizeof(uint64_t))
        pp_prefetch_ahead(element, 1);
}

PP_INLINE void move_in_buffers(const column *c, size_t size, const block *b)
{
    _Alignas(vec) uint32_t offsets[BLOCK + LEAD];
    const uint32_t phase = (uintptr_t)c->to % BUFFER;
    const char *from = c->from;
    char *buffers = c->buffers;
    const int n = b->n;
    for (int i = 0; i < n; i++)
        offsets[i] =
            b->buckets[i] * BUFFER + ((uint32_t)b->places[i] * (uint32_t)size + phase) % BUFFER;
    memset(offsets + n, 0, LEAD * sizeof *offsets);
    for (int i = 0; i < LEAD; i++)
        __builtin_prefetch(buffers + offsets[i], 1);
    PP_UNROLL_4
    for (int i = 0; i < n; i++) {
        const size_t offset = offsets[i];
        __builtin_prefetch(buffers + offsets[i + LEAD], 1);
        prefetch_source(from + i * size, size);
        pp_copy_element(buffers + offset, from + i * size, size);
        if (__builtin_expect((offset + size) % BUFFER == 0, 0))
            write_buffer(c, size, offset / BUFFER, b->places[i]);
    }
}

PP_INLINE void move_directly(const column *c, size_t size, const block *b)
{
    const char *from = c->from;
    char *to = c->to;
    const int n = b->n;
    PP_UNROLL_4
    for (int i = 0; i < n; i++) {
        char *place = to + b->places[i] * size;
        prefetch_source(from + i * size, size);
        pp_copy_element(place, from + i * size, size);
        pp_prefetch_to_write(place + size);
    }
}

PP_INLINE void move_as(size_t size, const column *c, const block *b)
{
    if (c->buffers)
        move_in_buffers(c, size, b);
    else
        move_directly(c, size, b);
}

static void move_block(column *c, const block *b)
{
    const size_t size = c->size;
    if (size)
        PP_FOR_SIZE(size, move_as, c, b);
    c->from += b->n * c->size;
}

static void scatter(const pp_sorter *sorter, const pp_classifier *classifier, const pp_range *range,
                    pp_items to, const int64_t *starts, bool nontemporal)
{
    const pp_items from = range->at;
    const int64_t n = range->n;
    const pp_items buffers = nontemporal ? sorter->buffers : (pp_items){0};
    column keys = open_column(from.keys, to.keys, sorter->key_size, buffers.keys, starts);
    column values =
        open_column(from.values, to.values, sorter->leaf.value_size, buffers.values, starts);
    int64_t *next = memcpy(sorter->next, starts, classifier->ways * sizeof *starts);
    /* With one array and no buffers, it is quicker not to list the places. */
    const bool are_words = !nontemporal && !values.size && keys.size == sizeof(uint32_t);
    _Alignas(vec) char indices[BLOCK * sizeof(int64_t)];
    block b;
    for (int64_t at = 0; at < n; at += BLOCK) {
        b.n = (int)pp_min(BLOCK, n - at);
        classify(sorter, classifier, from.keys + at * keys.size, b.n, b.buckets);
        if (are_words) {
            PP_PER_ISA(pp_bin_words)
            ((uint32_t *)to.keys, next, (const uint32_t *)from.keys + at, b.buckets, b.n);
            continue;
        }
        pp_take_places(next, b.buckets, b.n, b.places);
        move_block(&keys, &b);
        if (range->is_numbered) {
            pp_number_indices(indices, values.size, range->first_index + at, BLOCK);
            values.from = indices;
        }
        move_block(&values, &b);
    }
    close_column(&keys, next, classifier->ways);
    close_column(&values, next, classifier->ways);
    if (nontemporal) {
        pp_note_method(sorter->leaf.call, "non-temporal stores");
        pp_store_fence();
    }
}

const pp_scatter_kernels PP_PER_ISA(pp_scatter_kernels) = {
    .count = count,
    .scatter = scatter,
};
