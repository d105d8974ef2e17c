/* scatter_reduce: out[k] = out[k] op every item whose index is k. Nothing is written if an index is
 * outside, unless those are skipped.
 *
 * Where there are more items than outputs, each thread reduces its items into a private table, as
 * an OpenMP array reduction does, and the tables are then merged. The outputs are not touched until
 * then, so that pass also validates. scatter_sum.c and scatter_associative.c have the cells. For
 * many outputs, the first sorts the items, and the second turns to scatter_in_place.c.
 */
#include "backend_serial/exact/scatter.h"

enum {
    /* Copies must leave a table in the L1 cache, and have this many items for each cell. */
    COPIED_BYTES = 32 << 10,
    ITEMS_PER_COPY = 16,
    /* A table of this size stays in the L2 cache. */
    CACHED_BYTES = 512 << 10,
};

parprim_status pp_take_tables(pp_call *call, pp_tables *tables, const pp_index_array *index,
                              int count, size_t cell_size, size_t extra_size)
{
    pp_note_method(call, "private tables");
    tables->count = count;
    tables->n = index->n;
    tables->bins = pp_index_bound(index);
    const int64_t room = pp_min(COPIED_BYTES / cell_size, index->n / count / ITEMS_PER_COPY);
    tables->copies_log2 = pp_floor_log2(pp_clamp(room / (int64_t)tables->bins, 1, PP_MOST_COPIES));
    tables->has_hot_cells =
        1 << tables->copies_log2 < PP_MOST_COPIES / 2 && index->n / count >= PP_PLACES_BLOCK;
    const size_t cells = pp_count_cells(tables);
    tables->page_bits = (int)pp_max(
        PP_MIN_PAGE_BITS, pp_excess_bits(tables->bins - 1, pp_floor_log2(PP_TABLE_PAGES)));
    tables->cell_size = cell_size;
    tables->stride =
        PP_TABLE_PAGES + (cells * (cell_size + extra_size) / PP_LINE_PAIR + 2) * PP_LINE_PAIR;
    tables->prefetches = tables->bins * cell_size > CACHED_BYTES;
    tables->memory = call->services->scratch(call, count * tables->stride, PARPRIM_MEM_HOST);
    return tables->memory ? PARPRIM_OK : PARPRIM_ERR_MEMORY;
}

/* It may also clear the cell after the last. */
static void clear_cells(const pp_tables *tables, char *cells, int64_t begin, int64_t end)
{
    const uint64_t blank = tables->blank;
    for (size_t at = begin * tables->cell_size, stop = end * tables->cell_size; at < stop;
         at += sizeof blank)
        memcpy(cells + at, &blank, sizeof blank);
}

void *pp_start_table(const pp_tables *tables, int64_t table)
{
    void *const cells = pp_table(tables, table);
    memset(pp_cleared_pages(cells), false, PP_TABLE_PAGES);
    clear_cells(tables, cells, (int64_t)(tables->bins << tables->copies_log2),
                pp_count_cells(tables));
    if (tables->copies_log2)
        pp_clear_pages(tables, cells, 0, 0);
    return cells;
}

void pp_clear_pages(const pp_tables *tables, void *cells, uint32_t low, uint32_t high)
{
    if (low > high)
        return;
    const int bits = tables->page_bits;
    const int64_t count = (int64_t)(tables->bins << tables->copies_log2);
    bool *const cleared = pp_cleared_pages(cells), *const end = cleared + (high >> bits) + 1;
    for (bool *next = cleared + (low >> bits); (next = memchr(next, false, end - next));) {
        const int64_t page = next - cleared;
        clear_cells(tables, cells, page << bits, pp_min((page + 1) << bits, count));
        *next++ = true;
    }
}

parprim_status pp_scatter_reduce(pp_call *call, const pp_scatter_reduce_args *args,
                                 const pp_scatter_team *team)
{
    if (!args->index.limit)
        return args->index.skips_outside ? PARPRIM_OK : pp_report_index(call, &args->index, 0);
    if (args->fold.op == PARPRIM_SUM && pp_is_float(args->fold.in_type))
        return pp_scatter_sum(call, args, team);
    return pp_scatter_associative(call, args, team->workers);
}

parprim_status pp_serial_scatter_reduce(pp_call *call, const pp_scatter_reduce_args *args)
{
    static const pp_scatter_team alone = {1, pp_serial_sort, pp_serial_reduce_by_key};
    return pp_scatter_reduce(call, args, &alone);
}
