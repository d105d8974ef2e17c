/* The scatter_reduce of both CPU backends, whose method depends on the number of threads. */
#ifndef PP_SCATTER_H
#define PP_SCATTER_H

#include "backend_serial/common/validate_indices.h"
#include "backend_serial/common/word.h"
#include "backend_serial/exact/exact.h"
#include "backend_serial/simd/cache.h"
#include "backend_serial/simd/template.h"

/* What a backend lends it. */
typedef struct pp_scatter_team {
    int workers; /* for items in grains of PP_EXACT_GRAIN */
    parprim_status (*sort)(pp_call *call, const pp_sort_args *args);
    pp_runs_slot *runs;
} pp_scatter_team;

parprim_status pp_scatter_reduce(pp_call *call, const pp_scatter_reduce_args *args,
                                 const pp_scatter_team *team);

/* Its halves: the exact sum of floats, and the operators that never round. With null items, the
 * second is a histogram: it sums ones, from zero, and takes indices of any width. */
parprim_status pp_scatter_sum(pp_call *call, const pp_scatter_reduce_args *args,
                              const pp_scatter_team *team);
parprim_status pp_scatter_associative(pp_call *call, const pp_scatter_reduce_args *args,
                                      int workers);

/* The output that index i names. It is outside unless it is below pp_index_bound. */
PP_INLINE uint64_t pp_bin_at(const void *index, size_t index_size, int32_t base, int64_t i)
{
    return pp_word_at(index, index_size, i) - (uint64_t)base;
}

/* Items begin to end - 1 and their indices, in arrays that start at item 0. */
typedef struct pp_deposits {
    const void *in, *index;
    int64_t begin, end;
} pp_deposits;

/* Moves on to the items after the present ones and before `end`, and returns whether there are any.
 * It takes them all, unless there is a map, of which it computes what the buffers hold. */
static inline bool pp_next_deposits(pp_deposits *d, pp_map_buffer buffers[2],
                                    const pp_scatter_reduce_args *args, int64_t end)
{
    const bool has_map = pp_is_map(args->fold.in) || pp_is_map(args->index.data);
    d->begin = d->end;
    d->end = has_map ? pp_min(d->begin + PP_MAP_BLOCK_BYTES / sizeof(uint64_t), end) : end;
    if (d->begin >= end)
        return false;
    d->in =
        pp_window_on(buffers, args->fold.in, pp_type_size(args->fold.in_type), d->begin, d->end);
    d->index = pp_window_on(buffers + 1, args->index.data, pp_type_size(args->index.type), d->begin,
                            d->end);
    return true;
}

/* ---- Private tables, with a cell for each output ----
 *
 * An update waits for the last one to its cell. So while a table of few outputs is filled, each has
 * several neighbouring copies of its cell, which items take in turn. Spare cells at the end take
 * the items whose indices are outside, so that those cost no branch. After them may be room for the
 * copies of a window, which scatter_associative.c explains.
 *
 * A page of a table is cleared when a block of items first spans it, and merged only if it was. So
 * items that are nearly in order cost each thread only its own part of the outputs.
 */

enum {
    PP_MOST_COPIES = 8,
    PP_SPARE_CELLS = 8,
    PP_WINDOW_COPIES = 48 * PP_MOST_COPIES,
    PP_TABLE_PAGES = 512,
    /* A table that has copies is one page. */
    PP_MIN_PAGE_BITS = 13,
};

typedef struct pp_tables {
    int count, copies_log2, page_bits;
    int64_t n;
    uint64_t bins;
    size_t cell_size;
    uint64_t blank; /* any 8 bytes of cleared cells */
    size_t stride;  /* in bytes, so that no two share a pair of lines */
    char *memory;
    bool prefetches, has_window;
    _Atomic bool met_outside;
} pp_tables;

static inline int64_t pp_count_cells(const pp_tables *tables)
{
    return (int64_t)(tables->bins << tables->copies_log2) + PP_SPARE_CELLS +
           (tables->has_window ? PP_WINDOW_COPIES : 0);
}

/* Whether 32 bits can number all cells. */
static inline bool pp_has_places(const pp_index_array *index)
{
    return pp_index_bound(index) <= UINT32_MAX - PP_SPARE_CELLS - PP_WINDOW_COPIES;
}

/* As many as there are workers, but never with more cells than items. 0 if too many workers would
 * then be idle. */
static inline int pp_count_tables(const pp_index_array *index, int workers)
{
    const int64_t tables = pp_min(workers, index->n / (int64_t)pp_index_bound(index));
    return 4 * tables >= workers && pp_has_places(index) ? (int)tables : 0;
}

/* After its cells, a table has `extra_size` bytes for each. The caller sets `blank`. */
parprim_status pp_take_tables(pp_call *call, pp_tables *tables, const pp_index_array *index,
                              int count, size_t cell_size, size_t extra_size);

static inline void *pp_table(const pp_tables *tables, int64_t table)
{
    return tables->memory + table * tables->stride + PP_TABLE_PAGES;
}

/* Before its cells, a table says for each page whether that is cleared. */
static inline bool *pp_cleared_pages(void *cells)
{
    return (bool *)cells - PP_TABLE_PAGES;
}

static inline bool pp_has_cells(const pp_tables *tables, int64_t table, int64_t bin)
{
    return pp_cleared_pages(pp_table(tables, table))[bin >> tables->page_bits];
}

/* Returns the cells of a table that is ready to be filled. */
void *pp_start_table(const pp_tables *tables, int64_t table);

/* Makes sure that places low to high have cells. There are none if low is greater. */
void pp_clear_pages(const pp_tables *tables, void *cells, uint32_t low, uint32_t high);

/* Once the tables are filled: reports the first index that was outside, unless those are skipped.
 */
static inline parprim_status pp_check_tables(const pp_call *call, const pp_tables *tables,
                                             const pp_index_array *index)
{
    return tables->met_outside && !index->skips_outside ? pp_validate_indices(call, index)
                                                        : PARPRIM_OK;
}

/* ---- Places: the numbers of the items' cells, found a block at a time ---- */

enum {
    PP_PLACES_BLOCK = 256,
    /* A cell is prefetched this many items before it is needed. */
    PP_CELL_LEAD = 32,
};

typedef struct pp_places {
    _Alignas(PP_CACHE_LINE) uint32_t of[PP_PLACES_BLOCK + PP_CELL_LEAD];
    uint32_t low, high; /* of those that are not spare; low is greater if there are none */
    bool has_spare;
    const char *index; /* the block's first */
    size_t index_size;
} pp_places;

/* For a block of items from `first` on, and their lead if the tables are prefetched. Returns how
 * many the block has, and notes in the tables if one was outside. */
typedef int64_t pp_find_places(pp_places *places, pp_tables *tables, const pp_index_array *index,
                               const pp_deposits *d, int64_t first);
PP_DECLARE_PER_ISA(pp_find_places, find_places)

/* For a loop at item i of a block. A block's prefetches would stall if they came all at once. */
PP_INLINE void pp_prefetch_streams(const pp_places *places, const char *items, size_t size,
                                   int64_t i)
{
    pp_prefetch_ahead(places->index + i * places->index_size, 1);
    pp_prefetch_ahead(items + i * size, 1);
}

/* ---- The cells of a float sum ---- */

typedef struct pp_sum_cell {
    double high, low; /* `low` is -0 until there is an item */
} pp_sum_cell;

/* An estimate's sums and its doubts, for each place. Most data never has any doubts, so they are
 * cleared when the first arises. */
typedef struct pp_sum_table {
    pp_sum_cell *cells;
    double *doubts;
    int64_t count;
    bool has_doubts;
} pp_sum_table;

static inline double *pp_doubts_of(pp_sum_table *table)
{
    if (!table->has_doubts)
        memset(table->doubts, 0, table->count * sizeof(double));
    table->has_doubts = true;
    return table->doubts;
}

PP_INLINE void pp_add_to_cell(pp_sum_table *table, uint64_t place, double item)
{
    pp_sum_cell *const cell = &table->cells[place];
    const double lost = pp_two_sum(&cell->low, pp_two_sum(&cell->high, item));
    if (__builtin_expect(pp_bits_of(lost) != 0, false))
        pp_doubts_of(table)[place] += pp_magnitude(lost);
}

typedef void pp_estimate_items(pp_sum_table *table, pp_tables *tables,
                               const pp_scatter_reduce_args *args, const pp_deposits *d);
PP_DECLARE_PER_ISA(pp_estimate_items, estimate_items)

#endif
