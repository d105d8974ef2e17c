/* Moves opaque elements to or from the places that an array of indices names. */
#ifndef PP_INDEXED_H
#define PP_INDEXED_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Item i of an array of unsigned integers of 4 or 8 bytes. */
static inline int64_t pp_index_at(const void *array, size_t size, int64_t i)
{
    return size == sizeof(uint32_t) ? ((const uint32_t *)array)[i] : ((const int64_t *)array)[i];
}

static inline void pp_set_index(void *array, size_t size, int64_t i, int64_t value)
{
    if (size == sizeof(uint32_t))
        ((uint32_t *)array)[i] = (uint32_t)value;
    else
        ((int64_t *)array)[i] = value;
}

/* Writes first, first + 1 and so on. A size of 0 writes nothing. */
static inline void pp_number_indices(void *array, size_t size, int64_t first, int64_t n)
{
    uint32_t narrow = (uint32_t)first;
    for (int64_t i = 0; size == sizeof narrow && i < n; i++)
        ((uint32_t *)array)[i] = narrow++;
    for (int64_t i = 0; size == sizeof first && i < n; i++)
        ((int64_t *)array)[i] = first + i;
}

/* Those of the indices that a call follows have been checked. */
typedef struct pp_indices {
    const void *data;
    size_t size;
    int64_t count, base;
    int64_t limit; /* the number of elements that they choose from */
} pp_indices;

/* to[i] = from[indices[begin + i]], for n elements. */
void pp_gather_block(void *to, const void *from, size_t size, const pp_indices *indices,
                     int64_t begin, int64_t n);

/* to[indices[begin + i]] = from[i], for n elements. */
void pp_scatter_block(void *to, const void *from, size_t size, const pp_indices *indices,
                      int64_t begin, int64_t n);

/* One of those two, for only the n values of i in the list. */
void pp_move_listed(bool scatters, void *to, const void *from, size_t size,
                    const pp_indices *indices, const uint32_t *list, int64_t begin, int64_t n);

#endif
