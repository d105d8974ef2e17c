/* Turns scatter_reduce's indices into the numbers of their cells, in a plain loop for the compiler
 * to vectorise. The loops that update the cells then need no check, and no form for each index. */
#include "backend_serial/exact/scatter.h"

PP_INLINE void find_sized(size_t size, pp_places *restrict places, const pp_tables *tables,
                          const void *index, int32_t base, uint32_t n)
{
    const uint32_t bins = (uint32_t)tables->bins, shift = tables->copies_log2;
    const uint32_t last_copy = (1 << shift) - 1, spare = bins << shift;
    uint32_t outside = 0, low = UINT32_MAX, high = 0;
    for (uint32_t i = 0; i < n; i++) {
        const uint64_t wide = pp_bin_at(index, size, base, i);
        const uint32_t bin = (uint32_t)wide;
        const bool is_inside = (bin < bins) & (size < 8 || (uint32_t)(wide >> 32) == 0);
        const uint32_t place =
            is_inside ? bin << shift | (i & last_copy) : spare + i % PP_SPARE_CELLS;
        const uint32_t inside = place & -(uint32_t)is_inside;
        places->of[i] = place;
        outside |= !is_inside;
        low = place < low ? place : low;
        high = inside > high ? inside : high;
    }
    places->low = low, places->high = high, places->has_spare = outside;
}

int64_t PP_PER_ISA(pp_find_places)(pp_places *places, pp_tables *tables,
                                   const pp_index_array *index, const pp_deposits *d, int64_t first)
{
    const size_t size = pp_type_size(index->type);
    const char *const from = (const char *)d->index + first * size;
    const int64_t n = pp_min(PP_PLACES_BLOCK, d->end - first);
    const uint32_t found = pp_min(n + (tables->prefetches ? PP_CELL_LEAD : 0), d->end - first);
    places->index = from, places->index_size = size;
    switch (size) {
    case 1: find_sized(1, places, tables, from, index->base, found); break;
    case 2: find_sized(2, places, tables, from, index->base, found); break;
    case 4: find_sized(4, places, tables, from, index->base, found); break;
    default: find_sized(8, places, tables, from, index->base, found);
    }
    if (places->has_spare && !tables->met_outside)
        tables->met_outside = true;
    return n;
}
