/* Adds scatter_reduce's floats to the estimates in a private table, a block of items at a time.
 *
 * A vector of cells is updated at once where no two lanes have one cell, which enough copies
 * ensure. If a sample of the block shows such a collision, it takes two scalar passes instead,
 * whose cost does not depend on which items share cells. A block with only one output is summed in
 * registers.
 */
#include "backend_serial/common/word.h"
#include "backend_serial/exact/lanes.h"
#include "backend_serial/exact/scatter.h"

typedef uint32_t place_vec __attribute__((vector_size(PP_VECTOR_BYTES / 2)));

enum {
    BLOCK = PP_PLACES_BLOCK,
    /* The items that are prefetched at once, before each lap of either pass. */
    PREFETCHED = PP_LAP / 2,
    /* Two passes are kept for this many blocks after a collision, since a sample misses many. */
    WARY_BLOCKS = 4,
};

static void add_estimate(pp_sum_table *table, uint32_t place, pp_estimate more)
{
    pp_estimate sum = {table->cells[place].high, table->cells[place].low, 0};
    pp_estimate_join(&sum, more);
    table->cells[place] = (pp_sum_cell){sum.high, sum.low};
    if (sum.doubt != 0)
        pp_doubts_of(table)[place] += sum.doubt;
}

PP_INLINE void add_item(pp_sum_table *table, uint32_t place, double item)
{
    pp_sum_cell *const cell = &table->cells[place];
    const double lost = pp_two_sum(&cell->low, pp_two_sum(&cell->high, item));
    if (__builtin_expect(pp_bits_of(lost) != 0, false))
        pp_doubts_of(table)[place] += pp_magnitude(lost);
}

/* `lost` is what the cells of a vector of items, from `first` on, could not hold. */
PP_INLINE void add_doubts(pp_sum_table *table, const pp_places *places, int64_t first, vec lost)
{
    if (__builtin_expect(!any(lost), true))
        return;
    double *const doubts = pp_doubts_of(table);
    const double_vec amounts = (double_vec)(lost & ~LANE_SIGN);
    PP_UNROLL
    for (int l = 0; l < LANES; l++) {
        if (places->scattered)
            __builtin_prefetch(&doubts[places->of[first + l + PP_CELL_LEAD]], 1);
        doubts[places->of[first + l]] += amounts[l];
    }
}

/* ---- By vectors of cells ---- */

PP_INLINE bool any_place(place_vec mask)
{
#if defined(__AVX512F__)
    return !_mm256_testz_si256((__m256i)mask, (__m256i)mask);
#else
    return any(__builtin_convertvector(mask, vec));
#endif
}

PP_INLINE bool has_equal_places(const uint32_t *places)
{
    place_vec v;
    memcpy(&v, places, sizeof v);
    place_vec equal = {0};
    PP_UNROLL
    for (int distance = 1; distance <= LANES / 2; distance++) {
        place_vec rotated;
        PP_UNROLL
        for (int i = 0; i < LANES; i++)
            rotated[i] = v[(i + distance) % LANES];
        equal |= (place_vec)(v == rotated);
    }
    return any_place(equal);
}

/* The cells at places 0, 2, 4 and so on. */
PP_INLINE vec load_cells(const pp_sum_cell *cells, const uint32_t *places)
{
#if defined(__AVX512F__)
    __m512d v = _mm512_castpd128_pd512(_mm_loadu_pd(&cells[places[0]].high));
    PP_UNROLL
    for (int i = 2; i < LANES; i += 2)
        v = _mm512_mask_broadcast_f64x2(v, 3 << i, _mm_loadu_pd(&cells[places[i]].high));
    return (vec)v;
#elif defined(__AVX2__)
    return (vec)_mm256_loadu2_m128d(&cells[places[2]].high, &cells[places[0]].high);
#else
    return load(&cells[places[0]]);
#endif
}

PP_INLINE void store_cells(pp_sum_cell *cells, const uint32_t *places, vec v)
{
    const union {
        vec whole;
        lane __attribute__((vector_size(sizeof *cells))) parts[LANES / 2];
    } split = {v};
    PP_UNROLL
    for (int i = 0; i < LANES; i += 2)
        memcpy(&cells[places[i]], &split.parts[i / 2], sizeof *cells);
}

/* Returns what the cells have lost. */
PP_INLINE vec add_to_cells(pp_sum_cell *cells, const uint32_t *places, double_vec items)
{
    const vec firsts = (lane_numbers() & ~(lane)1) + second_where(1), seconds = firsts + 1;
    uint32_t at[LANES];
    PP_UNROLL
    for (int i = 0; i < LANES; i++)
        at[i] = places[i];
    const vec even = load_cells(cells, at), odd = load_cells(cells, at + 1);
    double_vec high = (double_vec)shuffle(even, odd, firsts);
    double_vec low = (double_vec)shuffle(even, odd, seconds);
    const double_vec lost = two_sum(&low, two_sum(&high, items));
    store_cells(cells, at, shuffle((vec)high, (vec)low, firsts));
    store_cells(cells, at + 1, shuffle((vec)high, (vec)low, seconds));
    return (vec)lost;
}

PP_INLINE void add_by_vectors(parprim_type type, pp_sum_table *table, const pp_places *block,
                              const char *in, bool may_collide)
{
    const uint32_t *const places = block->of;
    pp_sum_cell *const cells = table->cells;
    const bool prefetches = block->scattered;
    for (int64_t i = 0; i < BLOCK; i += LANES) {
        if (i % PREFETCHED == 0)
            pp_prefetch_streams(block, in, pp_type_size(type), i, PREFETCHED);
        if (prefetches) {
            PP_UNROLL
            for (int l = 0; l < LANES; l++)
                __builtin_prefetch(&cells[places[i + l + PP_CELL_LEAD]], 1);
        }
        if (may_collide && has_equal_places(places + i))
            for (int l = 0; l < LANES; l++)
                add_item(table, places[i + l], pp_float_at(in, type, i + l));
        else
            add_doubts(table, block, i, add_to_cells(cells, places + i, load_items(in, type, i)));
    }
}

/* ---- In two passes ----
 *
 * What an addition loses follows from its operands alone. So a pass adds the items to their cells'
 * high sums, as a plain loop would, and keeps each sum as it was in a lane, where vectors then find
 * the errors. A second pass adds those to the low sums in the same way. */

/* `sums` is a member of the first cell, and the arrays start at the lap's first item. Returns all
 * of the errors' bits. */
PP_NOINLINE vec add_lap(double *sums, const uint32_t *places, const double *items, double *errors)
{
    enum { STRIDE = sizeof(pp_sum_cell) / sizeof(double), VECTORS = PP_GROUP / LANES };
    double_vec before[PP_GROUP][VECTORS] = {0};
    PP_UNROLL
    for (int group = 0; group < PP_GROUP; group++) {
        uint32_t found[PP_GROUP];
        pp_read_group(found, places, false, group);
        PP_UNROLL
        for (int member = 0; member < PP_GROUP; member++) {
            const int i = pp_item_in_lap(false, group, member);
            /* Keeps the compiler from working out an address that a load or a store can form for
             * nothing. */
            const size_t at = pp_opaque((size_t)found[member] * STRIDE);
            const double old = sums[at];
            before[member][i % PP_GROUP / LANES][i % LANES] = old;
            sums[pp_opaque(at)] = old + items[i];
        }
    }
    vec all = {0};
    PP_UNROLL
    for (int member = 0; member < PP_GROUP; member++) {
        PP_UNROLL
        for (int v = 0; v < VECTORS; v++) {
            const int i = pp_item_in_lap(false, member, member) + v * LANES;
            const vec own = (vec)two_sum(&before[member][v], (double_vec)load(items + i));
            store(errors + i, own);
            all |= own;
        }
    }
    return all;
}

PP_INLINE void add_in_two_passes(parprim_type type, pp_sum_table *table, const pp_places *places,
                                 const char *in)
{
    _Alignas(vec) double errors[BLOCK];
    for (int64_t i = 0; type != PARPRIM_F64 && i < BLOCK; i += LANES)
        store(errors + i, (vec)load_items(in, type, i));
    const double *const items = type == PARPRIM_F64 ? (const double *)in : errors;
    for (int64_t lap = 0; lap < PP_LAPS; lap++) {
        const int64_t at = pp_start_of_lap(false, lap);
        pp_prefetch_streams(places, in, pp_type_size(type), lap * PREFETCHED, PREFETCHED);
        add_lap(&table->cells->high, places->of + at, items + at, errors + at);
    }
    vec lost = {0};
    for (int64_t lap = 0; lap < PP_LAPS; lap++) {
        const int64_t at = pp_start_of_lap(false, lap);
        pp_prefetch_streams(places, in, pp_type_size(type), (PP_LAPS + lap) * PREFETCHED,
                            PREFETCHED);
        lost |= add_lap(&table->cells->low, places->of + at, errors + at, errors + at);
    }
    for (int64_t i = 0; any(lost) && i < BLOCK; i += LANES)
        add_doubts(table, places, i, load(errors + i));
}

/* ---- Blocks ---- */

PP_INLINE void add_run(parprim_type type, pp_sum_table *table, const pp_places *places,
                       const char *in)
{
    estimates sums = {.high = load_items(in, type, 0)};
    for (int64_t i = LANES; i < BLOCK; i += LANES) {
        if (i % PREFETCHED == LANES)
            pp_prefetch_streams(places, in, pp_type_size(type), i - LANES, PREFETCHED);
        add_to_low(&sums, two_sum(&sums.high, load_items(in, type, i)));
    }
    add_estimate(table, places->low, join_lanes(sums));
}

static bool seems_to_collide(const pp_places *places, int *wary_blocks)
{
    if (*wary_blocks) {
        --*wary_blocks;
        return true;
    }
    bool collides = false;
    PP_UNROLL
    for (int lap = 0; lap < PP_LAPS; lap++)
        collides |= has_equal_places(places->of + lap * (PP_LAP + 3));
    *wary_blocks = collides ? WARY_BLOCKS : 0;
    return collides;
}

PP_INLINE void add_block(parprim_type type, pp_sum_table *table, const pp_tables *tables,
                         const pp_places *places, const char *in, int64_t n)
{
    const bool may_collide = tables->copies_log2 < LANES_LOG2;
    if (n < BLOCK)
        for (int64_t i = 0; i < n; i++)
            add_item(table, places->of[i], pp_float_at(in, type, i));
    else if (places->low == places->high && !places->has_spare)
        add_run(type, table, places, in);
    else if (may_collide && seems_to_collide(places, &table->wary_blocks))
        add_in_two_passes(type, table, places, in);
    else
        add_by_vectors(type, table, places, in, may_collide);
}

static void merge_copies(pp_sum_table *table, uint32_t place, uint32_t copies)
{
    add_estimate(table, place, pp_join_cells(table, copies, PP_MOST_COPIES));
    for (int copy = 0; copy < PP_MOST_COPIES; copy++)
        table->cells[copies + copy] = (pp_sum_cell){-0.0, -0.0};
    if (table->has_doubts)
        memset(table->doubts + copies, 0, PP_MOST_COPIES * sizeof(double));
}

void PP_PER_ISA(pp_estimate_items)(pp_sum_table *table, pp_tables *tables,
                                   const pp_scatter_reduce_args *args, const pp_deposits *d)
{
    const parprim_type type = args->fold.in_type;
    pp_places places = {0};
    for (int64_t first = d->begin, n; first < d->end; first += n) {
        n = PP_PER_ISA(pp_find_places)(&places, tables, &args->index, d, first);
        pp_clear_pages(tables, table->cells, places.low, places.high);
        const char *const in = (const char *)d->in + first * pp_type_size(type);
        if (type == PARPRIM_F64)
            add_block(PARPRIM_F64, table, tables, &places, in, n);
        else
            add_block(PARPRIM_F32, table, tables, &places, in, n);
        for (uint32_t place, copies; pp_next_cooled(&places, tables, &place, &copies);)
            merge_copies(table, place, copies);
    }
}

/* ---- Merging tables, in a plain loop for the compiler to vectorise ---- */

PP_INLINE void merge_range(pp_merged_sums *restrict sums, const pp_sum_cell *restrict cells,
                           int64_t begin, int64_t end)
{
    for (int64_t i = begin; i < end; i++) {
        pp_estimate sum = {sums->high[i], sums->low[i], sums->doubt[i]};
        pp_estimate_join(&sum, (pp_estimate){cells[i].high, cells[i].low, 0});
        sums->high[i] = sum.high, sums->low[i] = sum.low, sums->doubt[i] = sum.doubt;
        sums->touched[i] |= pp_bits_of(cells[i].low) ^ PP_SIGN_BIT_64;
    }
}

void PP_PER_ISA(pp_merge_cells)(pp_merged_sums *sums, const pp_sum_cell *cells, int64_t n)
{
    enum { STEP = 32 };
    for (int64_t i = 0; i < n; i += STEP) {
        pp_prefetch_ahead(cells + i, STEP * sizeof *cells);
        merge_range(sums, cells, i, pp_min(i + STEP, n));
    }
}
