/* scatter_reduce and histogram in private tables, for the operators that never round. */
#include "backend_serial/exact/scatter_associative.h"

#include <stdatomic.h>

typedef struct scatter_context {
    const pp_scatter_reduce_args *args;
    arithmetic arithmetic;
    pp_tables tables;
    _Atomic int64_t claimed;
} scatter_context;

/* Calls function(combiner, cell size, arguments) with the first two as constants. */
#define SPECIALISE(a, function, ...)                                                               \
    ((a)->cell_size == 4 ? BY_COMBINER(a, function, 4, __VA_ARGS__)                                \
                         : BY_COMBINER(a, function, 8, __VA_ARGS__))
#define BY_COMBINER(a, function, ...)                                                              \
    ((a)->combiner == ADD        ? function(ADD, __VA_ARGS__)                                      \
     : (a)->combiner == MULTIPLY ? function(MULTIPLY, __VA_ARGS__)                                 \
     : (a)->combiner == LEAST    ? function(LEAST, __VA_ARGS__)                                    \
     : (a)->combiner == OR       ? function(OR, __VA_ARGS__)                                       \
                                 : function(XOR, __VA_ARGS__))

enum {
    /* Threads claim this many items at a time, or as many as a page of a table has on average. */
    CLAIMED_ITEMS = 64 << 10,
    /* Items are read, and then combined, in groups of this many. */
    GROUP = 8,
    /* A block that spans fewer cells than this is left to the hardware's prefetcher. */
    NEAR_CELLS = 1024,
    WINDOW_CELLS = PP_WINDOW_COPIES / GROUP,
    MERGED_BINS = 2048,
};

_Static_assert((1 << PP_MIN_PAGE_BITS) % MERGED_BINS == 0, "a block lies in one page");

/* What the loops over a block are specialised by. */
typedef struct form {
    combiner how;
    size_t cell_size;
    bool has_items;
} form;

PP_INLINE uint64_t entered_at(form f, const void *entered, int64_t i)
{
    return f.has_items ? pp_word_at(entered, f.cell_size, i) : 1;
}

PP_INLINE void combine_into(form f, void *cells, uint64_t place, uint64_t entered)
{
    pp_set_word(cells, f.cell_size, (int64_t)place,
                combine(f.how, pp_word_at(cells, f.cell_size, (int64_t)place), entered));
}

PP_INLINE void prefetch_streams(form f, const pp_places *places, const char *entered, int64_t i)
{
    if (f.has_items)
        pp_prefetch_streams(places, entered, f.cell_size, i);
    else
        pp_prefetch_ahead(places->index + i * places->index_size, 1);
}

/* All of a group's places are read first, since a load may have to wait for earlier stores. The
 * fence keeps the compiler from moving those loads back. */
PP_INLINE void read_group(uint32_t *found, const uint32_t *places)
{
    PP_UNROLL
    for (int g = 0; g < GROUP; g++)
        found[g] = places[g];
    atomic_signal_fence(memory_order_seq_cst);
}

/* A large table may be the outputs themselves, which have no spare cells from `end` on. */
PP_INLINE void combine_groups(form f, bool is_large, char *cells, uint64_t end,
                              const pp_places *places, const char *entered, int64_t n)
{
    for (int64_t i = 0; i < n; i += GROUP) {
        uint32_t found[GROUP];
        prefetch_streams(f, places, entered, i);
        read_group(found, places->of + i);
        PP_UNROLL
        for (int g = 0; g < GROUP; g++) {
            if (is_large)
                __builtin_prefetch(cells + places->of[i + g + PP_CELL_LEAD] * f.cell_size, 1);
            if (!is_large || __builtin_expect(found[g] < end, true))
                combine_into(f, cells, found[g], entered_at(f, entered, i + g));
        }
    }
}

/* Combines n entered items into their cells. */
PP_INLINE void combine_block(combiner how, size_t cell_size, bool has_items,
                             const pp_tables *tables, void *cells, const pp_places *places,
                             const char *entered, int64_t n)
{
    const form f = {how, cell_size, has_items};
    const uint64_t end = tables->memory ? UINT64_MAX : tables->bins;
    const int64_t grouped = n - n % GROUP;
    if (tables->prefetches && (places->has_spare || places->high - places->low >= NEAR_CELLS))
        combine_groups(f, true, cells, end, places, entered, grouped);
    else
        combine_groups(f, false, cells, end, places, entered, grouped);
    for (int64_t i = grouped; i < n; i++)
        if (places->of[i] < end)
            combine_into(f, cells, places->of[i], entered_at(f, entered, i));
}

PP_INLINE void enter_sized(size_t size, arithmetic a, void *restrict to, const void *in, int64_t n)
{
    for (int64_t i = 0; i < n; i++)
        pp_set_word(to, size < 4 ? 4 : size, i, enter(&a, size, pp_word_at(in, size, i)));
}

/* A block of items in their entered form: where they lie, or in `buffer`. */
static const void *fetch(uint64_t *buffer, const arithmetic *a, const void *items, int64_t n)
{
    if (is_plain(a))
        return items;
    pp_prefetch_ahead(items, n * a->size);
    switch (a->size) {
    case 1: enter_sized(1, *a, buffer, items, n); break;
    case 2: enter_sized(2, *a, buffer, items, n); break;
    case 4: enter_sized(4, *a, buffer, items, n); break;
    default: enter_sized(8, *a, buffer, items, n);
    }
    return buffer;
}

void pp_combine_block(const arithmetic *a, const pp_tables *tables, void *cells,
                      const pp_places *places, const void *items, int64_t n)
{
    uint64_t buffer[PP_PLACES_BLOCK];
    if (items)
        SPECIALISE(a, combine_block, true, tables, cells, places, fetch(buffer, a, items, n), n);
    else if (a->cell_size == 4)
        combine_block(ADD, 4, false, tables, cells, places, NULL, n);
    else
        combine_block(ADD, 8, false, tables, cells, places, NULL, n);
}

/* ---- Windows ----
 *
 * Where most of a block's items go to a few neighbouring cells, each update would wait for the
 * last. So for that block those cells have copies, which lie after the spare cells. */

typedef struct window {
    uint32_t low, width;
} window;

static bool is_near(uint32_t a, uint32_t b)
{
    return a - b + WINDOW_CELLS / 2 < WINDOW_CELLS;
}

/* Five items decide, since only speed depends on it. The width is 0 unless four are near each
 * other.
 */
static window find_window(const uint32_t *places, int64_t n)
{
    enum { SAMPLES = 5 };
    const uint32_t a = places[(n - 1) / 4], b = places[(n - 1) / 2], c = places[(n - 1) * 3 / 4];
    if (!is_near(a, b) && !is_near(c, b) && !is_near(c, a))
        return (window){0};
    const uint32_t centre = is_near(a, b) || is_near(c, b) ? b : a;
    uint32_t low = centre, high = centre;
    int near = 0;
    for (int s = 0; s < SAMPLES; s++) {
        const uint32_t place = places[(n - 1) * s / (SAMPLES - 1)];
        const uint32_t kept = is_near(place, centre) ? place : centre;
        low = kept < low ? kept : low;
        high = kept > high ? kept : high;
        near += kept == place;
    }
    return (window){low, near >= SAMPLES - 1 ? high - low + 1 : 0};
}

static void enter_window(window w, uint32_t copies, uint32_t *places, uint32_t n)
{
    for (uint32_t i = 0; i < n; i++) {
        const uint32_t cell = places[i] - w.low;
        places[i] = cell < w.width ? copies + cell * GROUP + i % GROUP : places[i];
    }
}

/* Leaves the copies neutral again. */
PP_INLINE void leave_window(combiner how, size_t cell_size, uint64_t neutral, window w, void *cells,
                            void *copies)
{
    for (int64_t c = 0; c < w.width; c++) {
        uint64_t total = pp_word_at(cells, cell_size, w.low + c);
        PP_UNROLL
        for (int g = 0; g < GROUP; g++) {
            total = combine(how, total, pp_word_at(copies, cell_size, c * GROUP + g));
            pp_set_word(copies, cell_size, c * GROUP + g, neutral);
        }
        pp_set_word(cells, cell_size, w.low + c, total);
    }
}

/* ---- Tables ---- */

static void combine_items(scatter_context *ctx, void *cells, int64_t begin, int64_t end)
{
    const arithmetic *a = &ctx->arithmetic;
    const uint32_t copies = (uint32_t)pp_count_cells(&ctx->tables) - PP_WINDOW_COPIES;
    pp_places places = {0};
    pp_map_buffer maps[2];
    for (pp_deposits d = {.end = begin}; pp_next_deposits(&d, maps, ctx->args, end);) {
        for (int64_t first = d.begin, n; first < d.end; first += n) {
            n = pp_get_find_places()(&places, &ctx->tables, &ctx->args->index, &d, first);
            pp_clear_pages(&ctx->tables, cells, places.low, places.high);
            const window w = ctx->tables.has_window ? find_window(places.of, n) : (window){0};
            if (w.width)
                enter_window(w, copies, places.of, (uint32_t)n);
            pp_combine_block(a, &ctx->tables, cells, &places, item_at(&d, a->size, first), n);
            if (w.width)
                SPECIALISE(a, leave_window, a->neutral, w, cells,
                           (char *)cells + copies * a->cell_size);
        }
    }
}

/* Leaves one cell for each output, at the table's start. */
static void join_copies(const arithmetic *a, const pp_tables *tables, void *cells)
{
    const int64_t copies = 1 << tables->copies_log2;
    for (int64_t bin = 0; copies > 1 && bin < (int64_t)tables->bins; bin++) {
        uint64_t total = a->neutral;
        for (int64_t place = bin * copies; place < (bin + 1) * copies; place++)
            total = combine(a->combiner, total, pp_word_at(cells, a->cell_size, place));
        pp_set_word(cells, a->cell_size, bin, total);
    }
}

static void fill_tables(void *argument, pp_part part)
{
    scatter_context *ctx = argument;
    const arithmetic a = ctx->arithmetic;
    const int64_t n = ctx->tables.n;
    const int64_t step =
        pp_min(pp_max(CLAIMED_ITEMS, n / PP_TABLE_PAGES), pp_divide_up(n, ctx->tables.count));
    for (int64_t table = part.begin; table < part.end; table++) {
        void *cells = pp_start_table(&ctx->tables, table);
        for (int64_t at; (at = atomic_fetch_add(&ctx->claimed, step)) < n;)
            combine_items(ctx, cells, at, pp_min(at + step, n));
        join_copies(&a, &ctx->tables, cells);
    }
}

PP_INLINE void join_cells(combiner how, size_t cell_size, void *restrict to,
                          const void *restrict from, int64_t n)
{
    for (int64_t i = 0; i < n; i++)
        pp_set_word(to, cell_size, i,
                    combine(how, pp_word_at(to, cell_size, i), pp_word_at(from, cell_size, i)));
}

static void merge_block(const scatter_context *ctx, int64_t first, int64_t n)
{
    const arithmetic a = ctx->arithmetic;
    char *const out = (char *)ctx->args->fold.out + first * a.size;
    char *totals = is_plain(&a) ? out : NULL;
    for (int table = 0; table < ctx->tables.count; table++) {
        if (!pp_has_cells(&ctx->tables, table, first))
            continue;
        char *const cells = (char *)pp_table(&ctx->tables, table) + first * a.cell_size;
        if (totals)
            SPECIALISE(&a, join_cells, totals, cells, n);
        else
            totals = cells;
    }
    /* A NaN that no index names must keep its bits. */
    for (int64_t i = 0; totals && totals != out && i < n; i++) {
        const uint64_t total = pp_word_at(totals, a.cell_size, i);
        if (total != a.neutral)
            pp_set_word(out, a.size, i, updated(&a, a.size, pp_word_at(out, a.size, i), total));
    }
}

static void merge_part(void *argument, pp_part part)
{
    const scatter_context *ctx = argument;
    for (int64_t first = part.begin, n; first < part.end; first += n) {
        n = pp_min(MERGED_BINS - first % MERGED_BINS, part.end - first);
        merge_block(ctx, first, n);
    }
}

parprim_status pp_scatter_associative(pp_call *call, const pp_scatter_reduce_args *args,
                                      int workers)
{
    const pp_index_array *index = &args->index;
    const int tables = pp_count_tables(index, workers);
    if (!tables)
        return pp_scatter_in_place(call, args, workers);

    scatter_context ctx = {.args = args,
                           .arithmetic = arithmetic_for(args->fold.op, args->fold.in_type)};
    arithmetic *const a = &ctx.arithmetic;
    if (!args->fold.in && index->n <= UINT32_MAX)
        a->cell_size = sizeof(uint32_t);
    PP_TRY(pp_take_tables(call, &ctx.tables, index, tables, a->cell_size, 0));
    ctx.tables.blank = a->cell_size == 4 ? a->neutral << 32 | a->neutral : a->neutral;
    call->parallel_for(call, tables, 1, fill_tables, &ctx);
    PP_TRY(pp_check_tables(call, &ctx.tables, index));
    PP_TRY(clear_counts(call, args));
    call->parallel_for(call, (int64_t)ctx.tables.bins, PP_EXACT_GRAIN / tables + 1, merge_part,
                       &ctx);
    return PARPRIM_OK;
}
