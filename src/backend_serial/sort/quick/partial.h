/* The part of a quicksort of bare keys that some places of the sorted order need. It only reads the
 * keys, and writes those places to another array. */
#ifndef PP_PARTIAL_H
#define PP_PARTIAL_H

#include "backend_serial/common/word.h"
#include "backend_serial/sort/quick/quicksort.h"

/* `out` gets the keys at `count` places. */
typedef struct pp_wanted {
    char *out;
    int64_t count;
    const int64_t *places; /* they rise, and may repeat; null for the first `count` */
    int64_t first;         /* the place of the first key that they are among */
} pp_wanted;

static inline bool pp_wants_all(const pp_wanted *w, int64_t n)
{
    return !w->places && w->count == n;
}

/* How many of the rising places lie below a position. */
static inline int64_t pp_places_below(const int64_t *places, int64_t count, int64_t position)
{
    int64_t below = 0;
    while (count) {
        const int64_t half = count / 2;
        below += places[below + half] < position ? count - half : 0;
        count = half;
    }
    return below;
}

/* Splits off what is wanted of the next n keys. */
static inline pp_wanted pp_take_wanted(pp_wanted *w, size_t size, int64_t n)
{
    pp_wanted taken = *w;
    w->first += n;
    taken.count = w->places ? pp_places_below(w->places, w->count, w->first) : pp_min(w->count, n);
    if (w->places)
        w->places += taken.count;
    w->out += taken.count * size;
    w->count -= taken.count;
    return taken;
}

PP_INLINE void pp_gather_places(pp_wanted w, size_t size, const void *sorted)
{
    PP_UNROLL_4
    for (int64_t j = 0; j < w.count; j++)
        pp_set_word(w.out, size, j, pp_word_at(sorted, size, w.places[j] - w.first));
}

static inline void pp_write_wanted(pp_wanted w, size_t size, const void *sorted)
{
    if (!w.places) {
        if (w.out != sorted)
            memcpy(w.out, sorted, w.count * size);
        return;
    }
    /* A constant size keeps its test out of the loop. */
    switch (size) {
    case 1: pp_gather_places(w, 1, sorted); break;
    case 2: pp_gather_places(w, 2, sorted); break;
    case 4: pp_gather_places(w, 4, sorted); break;
    default: pp_gather_places(w, 8, sorted);
    }
}

/* Each takes room for as many keys, of which there is at least one. */
typedef struct pp_partial_kernels {
    /* Takes any keys. Floats need spare room as well. */
    void (*select_keys)(pp_quicksorter *q, const void *keys, int64_t n, const pp_wanted *wanted,
                        void *room, void *spare);
    /* Orders by words, all of which are within the bounds. The keys may lie in the room. */
    void (*select_words)(pp_quicksorter *q, const void *keys, int64_t n, pp_bounds bounds,
                         const pp_wanted *wanted, void *room);
} pp_partial_kernels;
PP_DECLARE_PER_ISA(const pp_partial_kernels, partial_u32)
PP_DECLARE_PER_ISA(const pp_partial_kernels, partial_u64)

static inline const pp_partial_kernels *pp_get_partial(size_t key_size)
{
    return key_size == sizeof(uint32_t) ? pp_get_partial_u32() : pp_get_partial_u64();
}

/* For unsigned words, which may lie in the room. */
static inline void pp_select_words(const pp_call *call, const void *words, size_t size, int64_t n,
                                   pp_wanted wanted, void *room)
{
    pp_get_partial(size)->select_words(&(pp_quicksorter){.call = call}, words, n,
                                       (pp_bounds){0, UINT64_MAX}, &wanted, room);
}

#endif
