/* The scatter_reduce of both CPU backends, whose method depends on the number of threads. */
#ifndef PP_SCATTER_H
#define PP_SCATTER_H

#include <stdatomic.h>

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
 * the items whose indices are outside, so that those cost no branch. A table with too few copies
 * has room after those for the copies of some hot cells, which places_tmpl.c chooses as it goes.
 *
 * A page of a table is cleared when a block of items first spans it, and merged only if it was. So
 * items that are nearly in order cost each thread only its own part of the outputs.
 */

enum {
    PP_MOST_COPIES = 8,
    PP_SPARE_CELLS = 8,
    PP_HOT_CELLS = 4,
    PP_HOT_COPIES = PP_HOT_CELLS * PP_MOST_COPIES,
    PP_TABLE_PAGES = 512,
    /* A table that has copies is one page. */
    PP_MIN_PAGE_BITS = 13,
};

typedef struct pp_tables {
    int count, copies_log2, page_bits;
    int64_t n;
    uint64_t bins;
    uint32_t swizzled; /* of the first cells, in whole blocks */
    size_t cell_size;
    uint64_t blank; /* any 8 bytes of cleared cells */
    size_t stride;  /* in bytes, so that no two share a pair of lines */
    char *memory;
    bool prefetches, has_hot_cells;
    _Atomic bool met_outside;
} pp_tables;

enum { PP_SWIZZLE_BLOCK = 1024, PP_SWIZZLE_LINE = 16 };

/* Cells a large power of two apart would share a set of the cache, as a column of a grid's do. So
 * the lines of each block are permuted by an XOR with its number. This is its own inverse. */
PP_INLINE uint32_t pp_swizzle(uint32_t bin, uint32_t swizzled)
{
    enum { LINES = PP_SWIZZLE_BLOCK / PP_SWIZZLE_LINE };
    const uint32_t block = bin < swizzled ? bin / PP_SWIZZLE_BLOCK : 0;
    return bin ^ (block ^ block / LINES) % LINES * PP_SWIZZLE_LINE;
}

static inline uint32_t pp_first_hot_copy(const pp_tables *tables)
{
    return (uint32_t)(tables->bins << tables->copies_log2) + PP_SPARE_CELLS;
}

static inline int64_t pp_count_cells(const pp_tables *tables)
{
    return (int64_t)pp_first_hot_copy(tables) + (tables->has_hot_cells ? PP_HOT_COPIES : 0);
}

/* Whether 32 bits can number all cells. */
static inline bool pp_has_places(const pp_index_array *index)
{
    return pp_index_bound(index) <= UINT32_MAX - PP_SPARE_CELLS - PP_HOT_COPIES;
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

/* It starts as zeros, and serves one table. */
typedef struct pp_places {
    _Alignas(PP_CACHE_LINE) uint32_t of[PP_PLACES_BLOCK + PP_CELL_LEAD];
    uint32_t low, high; /* of those that are not spare; low is greater if there are none */
    bool has_spare;
    const char *index; /* the block's first */
    size_t index_size;

    /* A bit for each of the last few blocks whose cells seemed far apart, in a large table. */
    uint8_t scattered;
    /* Hot cells, a bit for each that is in use, and one for each that is not after this block. */
    uint32_t hot[PP_HOT_CELLS];
    unsigned live, cooled;
    uint32_t random;
} pp_places;

/* For a block of items from `first` on, and their lead if the tables are prefetched. Returns how
 * many the block has, and notes in the tables if one was outside. */
typedef int64_t pp_find_places(pp_places *places, pp_tables *tables, const pp_index_array *index,
                               const pp_deposits *d, int64_t first);
PP_DECLARE_PER_ISA(pp_find_places, find_places)

/* After each block, the copies of every cell that has cooled must be merged into it and cleared.
 * This gives the next such cell and its first copy, or returns false. */
static inline bool pp_next_cooled(pp_places *places, const pp_tables *tables, uint32_t *place,
                                  uint32_t *copies)
{
    if (!places->cooled)
        return false;
    const int slot = __builtin_ctz(places->cooled);
    places->cooled &= places->cooled - 1;
    *place = places->hot[slot];
    *copies = pp_first_hot_copy(tables) + slot * PP_MOST_COPIES;
    return true;
}

/* A whole block's items are read, and their cells then updated, a group at a time. A lap has as
 * many groups as a group has items. */
enum { PP_GROUP = 8, PP_LAP = PP_GROUP * PP_GROUP, PP_LAPS = PP_PLACES_BLOCK / PP_LAP };

/* Scattered cells are prefetched, so their items go in order. Otherwise a group has an item from
 * each eighth of the block, so that the updates of a run do not follow each other, and from each
 * position modulo 8, so that those of interleaved streams do not. */
PP_INLINE int pp_item_in_lap(bool is_scattered, int group, int member)
{
    return is_scattered ? group * PP_GROUP + member
                        : member * (PP_PLACES_BLOCK / PP_GROUP) + (group ^ member);
}

PP_INLINE int64_t pp_start_of_lap(bool is_scattered, int64_t lap)
{
    return lap * (is_scattered ? PP_LAP : PP_GROUP);
}

/* A block's prefetches would stall if they came all at once. A histogram's items are null. */
PP_INLINE void pp_prefetch_streams(const pp_places *places, const char *items, size_t size,
                                   int64_t first, int64_t n)
{
    pp_prefetch_ahead(places->index + first * places->index_size, n * places->index_size);
    if (items)
        pp_prefetch_ahead(items + first * size, n * size);
}

/* All of a group's places are read first, since a load may have to wait for earlier stores. The
 * fence keeps the compiler from moving those loads back. */
PP_INLINE void pp_read_group(uint32_t found[PP_GROUP], const uint32_t *lap, bool is_scattered,
                             int group)
{
    PP_UNROLL
    for (int member = 0; member < PP_GROUP; member++)
        found[member] = lap[pp_item_in_lap(is_scattered, group, member)];
    atomic_signal_fence(memory_order_seq_cst);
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
    int wary_blocks; /* that will be taken to have items which share cells */
} pp_sum_table;

static inline double *pp_doubts_of(pp_sum_table *table)
{
    if (!table->has_doubts)
        memset(table->doubts, 0, table->count * sizeof(double));
    table->has_doubts = true;
    return table->doubts;
}

/* Joins the estimates at `count` places from `first` on. */
pp_estimate pp_join_cells(const pp_sum_table *table, uint64_t first, uint64_t count);

typedef void pp_estimate_items(pp_sum_table *table, pp_tables *tables,
                               const pp_scatter_reduce_args *args, const pp_deposits *d);
PP_DECLARE_PER_ISA(pp_estimate_items, estimate_items)

enum { PP_MERGED_SUMS = 256 };

/* Neighbouring outputs' estimates. `touched` is not 0 if any table had an item for one. */
typedef struct pp_merged_sums {
    double high[PP_MERGED_SUMS], low[PP_MERGED_SUMS], doubt[PP_MERGED_SUMS];
    uint64_t touched[PP_MERGED_SUMS];
} pp_merged_sums;

/* Adds one table's cells to the first n. */
typedef void pp_merge_cells(pp_merged_sums *sums, const pp_sum_cell *cells, int64_t n);
PP_DECLARE_PER_ISA(pp_merge_cells, merge_cells)

#endif
