/* Turns scatter_reduce's indices into the numbers of their cells. The loops that update the cells
 * then need no check, and no form for each index.
 *
 * Random items of each block are probed. One tells whether the cells are scattered, and so worth
 * prefetching. Another tells whether its cell is hot: whether it takes so many items that each
 * update would wait for the last. Items go to the copies of such a cell until it cools.
 */
#define LANE_BITS 32
#include "backend_serial/exact/scatter.h"
#include "backend_serial/simd/vector.h"

enum {
    BLOCK = PP_PLACES_BLOCK,
    /* A cell is scattered if none of this many earlier items has one within a line of it. */
    RECENT_ITEMS = 32,
    NEAR_CELLS = 16,
    /* The start of each lap is a sample. A cell becomes hot with over a quarter of it, and cools
     * with under an eighth. */
    SAMPLED_IN_A_LAP = 16,
    SAMPLED = PP_LAPS * SAMPLED_IN_A_LAP,
};

/* ---- Places, in plain loops for the compiler to vectorise ---- */

/* Returns false if an index is outside, and the places are then of no use. */
PP_INLINE bool find_inside(size_t size, pp_places *restrict places, const pp_tables *tables,
                           uint32_t shift, uint32_t swizzled, const void *index, int32_t base,
                           uint32_t n)
{
    uint32_t upper = 0, low = UINT32_MAX, high = 0;
    for (uint32_t i = 0; i < n; i++) {
        const uint64_t wide = pp_bin_at(index, size, base, i);
        const uint32_t bin = (uint32_t)wide;
        places->of[i] = pp_swizzle(bin, swizzled) << shift | (i & ((1 << shift) - 1));
        upper |= size < 8 ? 0 : (uint32_t)(wide >> 32);
        low = bin < low ? bin : low;
        high = bin > high ? bin : high;
    }
    places->low = low << shift, places->high = high << shift;
    return !upper && high < tables->bins;
}

PP_INLINE void find_any(size_t size, pp_places *restrict places, const pp_tables *tables,
                        const void *index, int32_t base, uint32_t n)
{
    const uint32_t bins = (uint32_t)tables->bins, shift = tables->copies_log2;
    const uint32_t last_copy = (1 << shift) - 1, spare = bins << shift, swizzled = tables->swizzled;
    uint32_t outside = 0, low = UINT32_MAX, high = 0;
    for (uint32_t i = 0; i < n; i++) {
        const uint64_t wide = pp_bin_at(index, size, base, i);
        const uint32_t bin = (uint32_t)wide;
        const bool is_inside = (bin < bins) & (size < 8 || (uint32_t)(wide >> 32) == 0);
        const uint32_t place = is_inside ? pp_swizzle(bin, swizzled) << shift | (i & last_copy)
                                         : spare + i % PP_SPARE_CELLS;
        const uint32_t inside = place & -(uint32_t)is_inside;
        places->of[i] = place;
        outside |= !is_inside;
        low = place < low ? place : low;
        high = inside > high ? inside : high;
    }
    places->low = low, places->high = high, places->has_spare = outside;
}

/* The shorter loop is tried first, unless the last block had an index that was outside. */
PP_INLINE void find_sized(size_t size, pp_places *places, const pp_tables *tables,
                          const void *index, int32_t base, uint32_t n)
{
    const uint32_t shift = tables->copies_log2, swizzled = tables->swizzled;
    if (places->has_spare ||
        !(shift      ? find_inside(size, places, tables, shift, 0, index, base, n)
          : swizzled ? find_inside(size, places, tables, 0, swizzled, index, base, n)
                     : find_inside(size, places, tables, 0, 0, index, base, n)))
        find_any(size, places, tables, index, base, n);
}

/* ---- Probes ---- */

static uint32_t random_item(pp_places *places)
{
    places->random = places->random * 1664525 + 1013904223;
    return places->random / (UINT32_MAX / BLOCK + 1);
}

static bool seems_scattered(pp_places *places)
{
    const uint32_t *const probe = places->of + (random_item(places) | RECENT_ITEMS);
    vec least = splat(LANE_MAX);
    PP_UNROLL
    for (int i = 0; i < RECENT_ITEMS; i += LANES)
        least = lesser(least, load(probe - RECENT_ITEMS + i) - (*probe - NEAR_CELLS));
    return !any((vec)(least <= 2 * NEAR_CELLS));
}

static int count_in_sample(const pp_places *places, uint32_t place)
{
    uint64_t matches = 0;
    PP_UNROLL
    for (int i = 0; i < SAMPLED; i += LANES) {
        const int at = i / SAMPLED_IN_A_LAP * PP_LAP + i % SAMPLED_IN_A_LAP;
        matches |= lane_bits((vec)(load(places->of + at) == place)) << i;
    }
    return __builtin_popcountll(matches);
}

/* Gives a hot cell's items to its copies in turn. */
static void divert(pp_places *places, const pp_tables *tables, int slot)
{
    const uint32_t hot = places->hot[slot],
                   first = pp_first_hot_copy(tables) + slot * PP_MOST_COPIES;
    for (uint32_t i = 0; i < BLOCK; i++)
        places->of[i] = places->of[i] == hot ? first + i % PP_MOST_COPIES : places->of[i];
}

static void follow_hot_cells(pp_places *places, const pp_tables *tables)
{
    for (unsigned rest = places->live; rest; rest &= rest - 1) {
        const int slot = __builtin_ctz(rest);
        if (count_in_sample(places, places->hot[slot]) < SAMPLED / 8)
            places->cooled |= 1 << slot;
        else
            divert(places, tables, slot);
    }
    const int slot = __builtin_ctz(~places->live);
    const uint32_t place = places->of[random_item(places)];
    if (slot < PP_HOT_CELLS && count_in_sample(places, place) > SAMPLED / 4) {
        places->hot[slot] = place;
        places->live |= 1 << slot;
        divert(places, tables, slot);
    }
}

int64_t PP_PER_ISA(pp_find_places)(pp_places *places, pp_tables *tables,
                                   const pp_index_array *index, const pp_deposits *d, int64_t first)
{
    const size_t size = pp_type_size(index->type);
    const char *const from = (const char *)d->index + first * size;
    const int64_t n = pp_min(BLOCK, d->end - first);
    const uint32_t found = pp_min(n + (places->scattered ? PP_CELL_LEAD : 0), d->end - first);
    places->index = from, places->index_size = size;
    switch (size) {
    case 1: find_sized(1, places, tables, from, index->base, found); break;
    case 2: find_sized(2, places, tables, from, index->base, found); break;
    case 4: find_sized(4, places, tables, from, index->base, found); break;
    default: find_sized(8, places, tables, from, index->base, found);
    }
    if (places->has_spare && !tables->met_outside)
        tables->met_outside = true;

    if (n == BLOCK && tables->prefetches)
        places->scattered = (uint8_t)(places->scattered << 1 | seems_scattered(places));
    if (n == BLOCK && tables->has_hot_cells)
        follow_hot_cells(places, tables);
    if (first + n == d->end)
        places->cooled = places->live;
    places->live &= ~places->cooled;
    return n;
}
