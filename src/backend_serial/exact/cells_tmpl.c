/* Adds scatter_reduce's floats to the estimates in a private table, a vector of cells at a time.
 *
 * Two lanes must not have one cell, which enough copies rule out. Otherwise the places are
 * compared. Vectors whose items all have one output are summed in registers until that run ends,
 * and any other with two equal places is added item by item. So at worst an item costs about one
 * scalar addition to an estimate, and its share of the comparison.
 */
#include "backend_serial/exact/lanes.h"
#include "backend_serial/exact/scatter.h"

typedef uint32_t place_vec __attribute__((vector_size(PP_VECTOR_BYTES / 2)));

PP_INLINE bool any_place(place_vec mask)
{
#if defined(__AVX512F__)
    return !_mm256_testz_si256((__m256i)mask, (__m256i)mask);
#else
    return any(__builtin_convertvector(mask, vec));
#endif
}

PP_INLINE bool has_equal_places(place_vec v)
{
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

PP_INLINE place_vec load_places(const uint32_t *places)
{
    place_vec v;
    memcpy(&v, places, sizeof v);
    return v;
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

PP_INLINE bool is_of_output(const uint32_t *places, uint32_t place, int copies_log2)
{
    return !any_place((load_places(places) ^ place) >> copies_log2);
}

/* Adds the vectors from item i on that are all of its output. Returns where the last one starts. */
PP_INLINE int64_t add_run(parprim_type type, pp_sum_table *table, int copies_log2,
                          const pp_places *block, const char *in, int64_t i, int64_t n)
{
    const uint32_t place = block->of[i];
    estimates sums = {.high = load_items(in, type, i)};
    while (i + LANES <= n - LANES && is_of_output(block->of + i + LANES, place, copies_log2)) {
        i += LANES;
        pp_prefetch_streams(block, in, pp_type_size(type), i);
        add_to_low(&sums, two_sum(&sums.high, load_items(in, type, i)));
    }
    pp_estimate sum = {table->cells[place].high, table->cells[place].low, 0};
    pp_estimate_join(&sum, join_lanes(sums));
    table->cells[place] = (pp_sum_cell){sum.high, sum.low};
    if (sum.doubt != 0)
        pp_doubts_of(table)[place] += sum.doubt;
    return i;
}

PP_INLINE void estimate_block(parprim_type type, pp_sum_table *table, const pp_tables *tables,
                              const pp_places *block, const char *in, int64_t n)
{
    const uint32_t *const places = block->of;
    pp_sum_cell *const cells = table->cells;
    const bool prefetches = tables->prefetches, may_collide = tables->copies_log2 < LANES_LOG2;
    int64_t i = 0;
    for (; i + LANES <= n; i += LANES) {
        pp_prefetch_streams(block, in, pp_type_size(type), i);
        if (prefetches) {
            PP_UNROLL
            for (int l = 0; l < LANES; l++)
                __builtin_prefetch(&cells[places[i + l + PP_CELL_LEAD]], 1);
        }
        if (may_collide && has_equal_places(load_places(places + i))) {
            if (is_of_output(places + i, places[i], tables->copies_log2))
                i = add_run(type, table, tables->copies_log2, block, in, i, n);
            else
                for (int l = 0; l < LANES; l++)
                    pp_add_to_cell(table, places[i + l], pp_float_at(in, type, i + l));
            continue;
        }
        const vec lost = add_to_cells(cells, places + i, load_items(in, type, i));
        if (__builtin_expect(any(lost), false)) {
            double *const doubts = pp_doubts_of(table);
            const double_vec amounts = (double_vec)(lost & ~LANE_SIGN);
            PP_UNROLL
            for (int l = 0; l < LANES; l++) {
                if (prefetches)
                    __builtin_prefetch(&doubts[places[i + l + PP_CELL_LEAD]], 1);
                doubts[places[i + l]] += amounts[l];
            }
        }
    }
    for (; i < n; i++)
        pp_add_to_cell(table, places[i], pp_float_at(in, type, i));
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
            estimate_block(PARPRIM_F64, table, tables, &places, in, n);
        else
            estimate_block(PARPRIM_F32, table, tables, &places, in, n);
    }
}
