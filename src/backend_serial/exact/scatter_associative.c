/* scatter_reduce and histogram in private tables, for the operators that never round. */
#include "backend_serial/exact/scatter_associative.h"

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
    MERGED_BINS = 2048,
    /* With fewer items for each cell, undoing a swizzle costs too much. */
    ITEMS_PER_SWIZZLED = 16,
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

/* Scattered cells may be the outputs themselves, which have no spare cells from `end` on. */
PP_INLINE void combine_group(form f, bool is_scattered, char *cells, uint64_t end,
                             const pp_places *places, const char *entered, int64_t lap, int group)
{
    uint32_t found[PP_GROUP];
    const int64_t start = pp_start_of_lap(is_scattered, lap);
    pp_read_group(found, places->of + start, is_scattered, group);
    PP_UNROLL
    for (int member = 0; member < PP_GROUP; member++) {
        const int64_t i = start + pp_item_in_lap(is_scattered, group, member);
        if (is_scattered)
            __builtin_prefetch(cells + places->of[i + PP_CELL_LEAD] * f.cell_size, 1);
        if (!is_scattered || __builtin_expect(found[member] < end, true))
            combine_into(f, cells, found[member], entered_at(f, entered, i));
    }
}

/* Combines n entered items into their cells. */
PP_INLINE void combine_block(combiner how, size_t cell_size, bool has_items,
                             const pp_tables *tables, void *cells, const pp_places *places,
                             const char *entered, int64_t n)
{
    const form f = {how, cell_size, has_items};
    const uint64_t end = tables->memory ? UINT64_MAX : tables->bins;
    const bool is_scattered =
        places->scattered || n < PP_PLACES_BLOCK || (places->has_spare && !tables->memory);
    for (int64_t lap = 0; lap < n / PP_LAP; lap++) {
        pp_prefetch_streams(places, entered, cell_size, lap * PP_LAP, PP_LAP);
        if (is_scattered) {
            PP_ROLLED
            for (int group = 0; group < PP_GROUP; group++)
                combine_group(f, true, cells, end, places, entered, lap, group);
        } else {
            PP_UNROLL
            for (int group = 0; group < PP_GROUP; group++)
                combine_group(f, false, cells, end, places, entered, lap, group);
        }
    }
    for (int64_t i = n - n % PP_LAP; i < n; i++)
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

/* ---- Tables ---- */

PP_INLINE void merge_copies(combiner how, size_t cell_size, uint64_t neutral, void *cells,
                            uint32_t place, uint32_t copies)
{
    uint64_t total = pp_word_at(cells, cell_size, place);
    for (int64_t copy = copies; copy < (int64_t)copies + PP_MOST_COPIES; copy++) {
        total = combine(how, total, pp_word_at(cells, cell_size, copy));
        pp_set_word(cells, cell_size, copy, neutral);
    }
    pp_set_word(cells, cell_size, place, total);
}

static void combine_items(scatter_context *ctx, void *cells, int64_t begin, int64_t end)
{
    const arithmetic *a = &ctx->arithmetic;
    pp_places places = {0};
    pp_map_buffer maps[2];
    for (pp_deposits d = {.end = begin}; pp_next_deposits(&d, maps, ctx->args, end);) {
        for (int64_t first = d.begin, n; first < d.end; first += n) {
            n = pp_get_find_places()(&places, &ctx->tables, &ctx->args->index, &d, first);
            pp_clear_pages(&ctx->tables, cells, places.low, places.high);
            pp_combine_block(a, &ctx->tables, cells, &places, item_at(&d, a->size, first), n);
            for (uint32_t place, copies; pp_next_cooled(&places, &ctx->tables, &place, &copies);)
                SPECIALISE(a, merge_copies, a->neutral, cells, place, copies);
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

/* A swizzle costs other indices a twentieth of their time. It pays if a few consecutive items have
 * enough lines to fill one set of the first cache. */
static bool pays_to_swizzle(const pp_tables *tables, const pp_index_array *index)
{
    enum { WINDOWS = 4, WINDOW = 64, SETS = 64, WAYS = 8, TAGS = 61 };
    if (tables->copies_log2 ||
        tables->bins < (uint64_t)WAYS * SETS * PP_CACHE_LINE / tables->cell_size ||
        tables->bins > (uint64_t)index->n / tables->count / ITEMS_PER_SWIZZLED)
        return false;
    const size_t size = pp_type_size(index->type);
    for (int window = 0; window < WINDOWS; window++) {
        const int64_t first = index->n / WINDOWS * window;
        _Alignas(PP_CACHE_LINE) uint64_t buffer[WINDOW];
        const void *const indices = pp_read_items(buffer, index->data, size, first, first + WINDOW);
        uint64_t tags[SETS] = {0};
        for (int i = 0; i < WINDOW; i++) {
            const uint64_t line =
                pp_bin_at(indices, size, index->base, i) * tables->cell_size / PP_CACHE_LINE;
            tags[line % SETS] |= UINT64_C(1) << line / SETS % TAGS;
            if (__builtin_popcountll(tags[line % SETS]) >= WAYS)
                return true;
        }
    }
    return false;
}

static void undo_swizzle(const pp_tables *tables, int64_t table)
{
    char *const cells = pp_table(tables, table);
    for (uint32_t bin = 0; bin < tables->swizzled; bin += PP_SWIZZLE_LINE) {
        const uint32_t place = pp_swizzle(bin, tables->swizzled);
        if (place <= bin || !pp_has_cells(tables, table, bin))
            continue;
        for (size_t at = 0; at < PP_SWIZZLE_LINE * tables->cell_size; at += PP_CACHE_LINE) {
            char *const a = cells + bin * tables->cell_size + at;
            char *const b = cells + place * tables->cell_size + at;
            char line[PP_CACHE_LINE];
            memcpy(line, a, sizeof line);
            memcpy(a, b, sizeof line);
            memcpy(b, line, sizeof line);
        }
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
        undo_swizzle(&ctx->tables, table);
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
    if (pays_to_swizzle(&ctx.tables, index)) {
        pp_note_method(call, "swizzled cells");
        ctx.tables.swizzled = (uint32_t)ctx.tables.bins / PP_SWIZZLE_BLOCK * PP_SWIZZLE_BLOCK;
    }
    call->parallel_for(call, tables, 1, fill_tables, &ctx);
    PP_TRY(pp_check_tables(call, &ctx.tables, index));
    PP_TRY(clear_counts(call, args));
    call->parallel_for(call, (int64_t)ctx.tables.bins, PP_EXACT_GRAIN / tables + 1, merge_part,
                       &ctx);
    return PARPRIM_OK;
}
