/* Reduces and scans with a user's operator, in the order of docs/guarantees.md.
 *
 * The method is Brent and Kung's scan. Within a block that fits the cache, each level of its tree
 * is one call of the user's loop. Between blocks, a stack holds the subtrees that are complete.
 * Threads first total their chunks, which are subtrees too, and then scan them. Blocks of which
 * only the total is wanted go to subtree.c.
 *
 * What is computed is the prefix at each position p: the total of the items before p in the segment
 * of item p - 1. Every call's outputs are among those, and a flat call has one segment. An item
 * that starts a segment or lies in none is a head, and nothing is ever combined into a head.
 */
#include "backend_serial/common/map.h"
#include "backend_serial/common/offsets.h"
#include "backend_serial/common/slots.h"
#include "backend_serial/simd/integer.h"
#include "backend_serial/user/subtree.h"

enum {
    ITEM_BYTES = PARPRIM_MAX_OPERAND_BYTES,
    BLOCK_BYTES = PP_SUBTREE_BYTES,
    MOST_BLOCK_ITEMS = 2048,
    LEAST_CHUNK_BLOCKS = 8,
    MOST_CHUNKS = 2048,
};

typedef struct total {
    char value[ITEM_BYTES];
    bool has_head; /* if so, the value counts from the last one */
} total;

typedef struct fold_context {
    const pp_fold_with_args *args;
    pp_segments segments;
    int64_t size, block, most_blocks, chunk;
    pp_subtree_plan subtrees;
    int64_t begin, end; /* of the items in any segment */
    int64_t first_chunk, chunks;
    total before;  /* the first item */
    total *totals; /* of each chunk, and then of all before it */
    bool is_done;
} fold_context;

/* ---- Subtrees ---- */

static void prepend(const fold_context *ctx, const total *left, total *right)
{
    if (right->has_head)
        return;
    _Alignas(ITEM_BYTES) char pair[2 * ITEM_BYTES], both[ITEM_BYTES];
    memcpy(pair, left->value, ctx->size);
    memcpy(pair + ctx->size, right->value, ctx->size);
    ctx->args->op->pair(both, pair, 1);
    memcpy(right->value, both, ctx->size);
    right->has_head = left->has_head;
}

/* A subtree for each binary digit 1 in the number of units so far, with the prefix after each. */
typedef struct stack {
    int64_t units;
    int depth;
    total subtrees[64], prefixes[65];
} stack;

/* Units before the first must have no bearing on it, so it has a head unless it is unit 0. */
static void start_stack(stack *s, int64_t first_unit, const total *before)
{
    s->units = first_unit;
    s->depth = __builtin_popcountll(first_unit);
    s->prefixes[s->depth] = *before;
}

/* Adds a subtree of `units` units. */
static void push(const fold_context *ctx, stack *s, total *unit, int64_t units, bool wants_prefix)
{
    for (int64_t digit = units; s->units & digit; digit *= 2)
        prepend(ctx, &s->subtrees[--s->depth], unit);
    s->units += units;
    s->subtrees[s->depth++] = *unit;
    if (wants_prefix) {
        s->prefixes[s->depth] = *unit;
        prepend(ctx, &s->prefixes[s->depth - 1], &s->prefixes[s->depth]);
    }
}

/* ---- Blocks ---- */

typedef struct block {
    _Alignas(ITEM_BYTES) char storage[ITEM_BYTES + BLOCK_BYTES];
    char *items;                          /* in `storage`, after room for the block's prefix */
    bool flags[MOST_BLOCK_ITEMS], *heads; /* null if there is none */
    int64_t at, length;
} block;

/* Offsets from `first` to `last` - 1 lie in the block. */
static void load_block(const fold_context *ctx, block *b, int64_t first, int64_t last)
{
    const int64_t skipped = pp_clamp(ctx->begin - b->at, 0, b->length);
    char *const to = b->items + skipped * ctx->size;
    const void *const from = skipped < b->length ? pp_read_items(to, ctx->args->in, ctx->size,
                                                                 b->at + skipped, b->at + b->length)
                                                 : to;
    if (from != to)
        memcpy(to, from, (b->length - skipped) * ctx->size);

    b->heads = first < last && ctx->args->form != PP_EXCLUSIVE ? b->flags : NULL;
    if (!b->heads)
        return;
    memset(b->heads, true, skipped);
    memset(b->heads + skipped, false, b->length - skipped);
    for (int64_t s = first; s < last; s++)
        b->heads[pp_segment_start(&ctx->segments, s) - b->at] = true;
}

/* Combines into items `first`, first + 2 * distance and so on, from those `distance` before. */
static void sweep(const fold_context *ctx, block *b, int64_t first, int64_t distance)
{
    ctx->args->op->sweep(b->items + first * ctx->size, b->heads ? b->heads + first : NULL, distance,
                         pp_divide_up(b->length - first, 2 * distance));
}

/* Leaves in each item the total of the largest subtree that ends there. */
static void sweep_up(const fold_context *ctx, block *b)
{
    for (int64_t distance = 1; 2 * distance <= b->length; distance *= 2) {
        sweep(ctx, b, 2 * distance - 1, distance);
        for (int64_t i = 2 * distance - 1; b->heads && i < b->length; i += 2 * distance)
            b->heads[i] |= b->heads[i - distance];
    }
}

/* Leaves in item i - 1 the prefix at position i, for each position in the block. */
static void sweep_down(const fold_context *ctx, block *b, const total *prefix)
{
    memcpy(b->items - ctx->size, prefix->value, ctx->size);
    for (int64_t distance = ctx->block / 2; distance; distance /= 2)
        if (distance <= b->length)
            sweep(ctx, b, distance - 1, distance);
}

static void store_block(const fold_context *ctx, const block *b, int64_t first, int64_t last)
{
    const pp_fold_with_args *const args = ctx->args;
    const int64_t size = ctx->size;
    const char *const prefixes = b->items - size;
    char *const out = args->out;
    if (args->form != PP_REDUCE) {
        const int64_t shift = args->form == PP_INCLUSIVE;
        const int64_t from = pp_max(b->at, ctx->begin + shift);
        const int64_t to = pp_min(b->at + ctx->block, ctx->end + shift);
        if (from < to)
            memcpy(out + (from - shift) * size, prefixes + (from - b->at) * size,
                   (to - from) * size);
        return;
    }
    for (int64_t s = pp_max(first, 1); s < last; s++) {
        const int64_t end = pp_segment_start(&ctx->segments, s);
        const bool is_empty = end == pp_segment_start(&ctx->segments, s - 1);
        memmove(out + (s - 1) * size,
                is_empty ? args->value.value : prefixes + (end - b->at) * size, size);
    }
}

/* ---- Chunks ---- */

/* The number of offsets below a position, which is at least `low`. */
static int64_t offsets_below(const fold_context *ctx, int64_t position, int64_t low)
{
    const int64_t count = ctx->segments.count + 1;
    int64_t step = 1;
    while (low + step <= count && pp_segment_start(&ctx->segments, low + step - 1) < position)
        low += step, step *= 2;
    while (step /= 2)
        if (low + step <= count && pp_segment_start(&ctx->segments, low + step - 1) < position)
            low += step;
    return low;
}

/* Walks the blocks that hold the positions from `from` to `to` - 1, in a subtree that starts at
 * `origin`. Given what comes before that, it stores the outputs. Otherwise it gives the total. */
static void walk(const fold_context *ctx, int64_t origin, int64_t from, int64_t to,
                 const total *before, total *result)
{
    /* The last item bears on no position here, and a scan in place may be overwriting it. */
    const int64_t items_end = before ? to - 1 : to;
    block b;
    stack s;
    b.items = b.storage + ITEM_BYTES;
    b.at = from - from % ctx->block;
    start_stack(&s, (b.at - origin) / ctx->block, before ? before : &ctx->before);
    for (int64_t first = offsets_below(ctx, b.at, 0), last, blocks; b.at < to;
         b.at += blocks * ctx->block, first = last) {
        last = offsets_below(ctx, b.at + ctx->block, first);
        b.length = pp_min(ctx->block, items_end - b.at);
        const bool stores = before && (ctx->args->form != PP_REDUCE || first < last);
        const bool is_whole = b.length == ctx->block;
        total unit;
        blocks = 1;
        if (first == last && !stores && is_whole) {
            const int64_t next_head = pp_segment_start(&ctx->segments, first);
            const int64_t most = (pp_min(next_head, items_end) - b.at) / ctx->block;
            blocks <<= pp_min(pp_floor_log2(most), __builtin_ctzll(s.units | ctx->most_blocks));
            pp_total_subtree(&ctx->subtrees, b.at, blocks * ctx->block, b.storage, unit.value);
            unit.has_head = false;
        } else {
            load_block(ctx, &b, first, last);
            sweep_up(ctx, &b);
            if (is_whole) {
                memcpy(unit.value, b.items + (b.length - 1) * ctx->size, ctx->size);
                unit.has_head = b.heads;
            }
        }
        if (stores) {
            sweep_down(ctx, &b, &s.prefixes[s.depth]);
            store_block(ctx, &b, first, last);
        }
        if (is_whole)
            push(ctx, &s, &unit, blocks, before);
    }
    if (result)
        *result = s.subtrees[0];
}

/* Only the items from a chunk's last head on count, and the last chunk's total is not needed. */
static void total_chunks(void *argument, pp_part part)
{
    fold_context *ctx = argument;
    if (part.end - part.begin == ctx->chunks) {
        walk(ctx, 0, ctx->begin, ctx->end + 1, &ctx->before, NULL);
        ctx->is_done = true;
        return;
    }
    for (int64_t c = part.begin; c < pp_min(part.end, ctx->chunks - 1); c++) {
        const int64_t origin = (ctx->first_chunk + c) * ctx->chunk, to = origin + ctx->chunk;
        const int64_t last_head = pp_segment_start(&ctx->segments, offsets_below(ctx, to, 0) - 1);
        walk(ctx, origin, pp_max(origin, last_head), to, NULL, &ctx->totals[c]);
    }
}

static void scan_totals(void *argument, pp_part part)
{
    const fold_context *ctx = argument;
    stack s;
    start_stack(&s, ctx->first_chunk, &ctx->before);
    for (int64_t c = 0; c < ctx->chunks - 1; c++) {
        total unit = ctx->totals[c];
        ctx->totals[c] = s.prefixes[s.depth];
        push(ctx, &s, &unit, 1, true);
    }
    ctx->totals[ctx->chunks - 1] = s.prefixes[s.depth];
    (void)part;
}

/* A reduce needs nothing after the last end of a segment in the chunk. */
static void store_chunks(void *argument, pp_part part)
{
    const fold_context *ctx = argument;
    for (int64_t c = part.begin; c < part.end; c++) {
        const int64_t origin = (ctx->first_chunk + c) * ctx->chunk;
        const int64_t from = pp_max(origin, ctx->begin);
        int64_t to = pp_min(origin + ctx->chunk, ctx->end + 1);
        if (ctx->args->form == PP_REDUCE)
            to = pp_segment_start(&ctx->segments, offsets_below(ctx, to, 0) - 1) + 1;
        if (from < to)
            walk(ctx, origin, from, to, &ctx->totals[c], NULL);
    }
}

parprim_status pp_serial_fold_with(pp_call *call, const pp_fold_with_args *args)
{
    const int64_t ends[] = {0, args->n};
    fold_context ctx = {args, {ends, PARPRIM_I64, 0, 1}, .size = (int64_t)args->op->item.size};
    if (args->is_segmented) {
        int64_t longest;
        PP_TRY(pp_validate_offsets(call, &args->segments, args->n, &longest));
        ctx.segments = args->segments;
    }
    if (args->form == PP_EXCLUSIVE)
        memcpy(ctx.before.value, args->value.value, ctx.size);
    pp_plan_subtrees(&ctx.subtrees, args->op, args->in, args->n);
    ctx.begin = pp_segment_start(&ctx.segments, 0);
    ctx.end = pp_segment_start(&ctx.segments, ctx.segments.count);
    ctx.block = pp_min(MOST_BLOCK_ITEMS, INT64_C(1) << pp_floor_log2(BLOCK_BYTES / ctx.size));
    ctx.most_blocks = ctx.subtrees.most_items / ctx.block;
    for (ctx.chunk = LEAST_CHUNK_BLOCKS * ctx.block;
         (ctx.end - ctx.begin) / ctx.chunk > MOST_CHUNKS;)
        ctx.chunk *= 2;
    ctx.first_chunk = ctx.begin / ctx.chunk;
    ctx.chunks = ctx.end / ctx.chunk - ctx.first_chunk + 1;
    if (ctx.chunks > 1 &&
        !(ctx.totals = call->services->scratch(call, ctx.chunks * sizeof(total), PARPRIM_MEM_HOST)))
        return PARPRIM_ERR_MEMORY;

    call->parallel_for(call, ctx.chunks, 1, total_chunks, &ctx);
    if (ctx.is_done)
        return PARPRIM_OK;
    pp_note_method(call, "reduce then scan");
    /* As a loop of one part, this step too runs in the default float mode. */
    call->parallel_for(call, 1, 1, scan_totals, &ctx);
    call->parallel_for(call, ctx.chunks, 1, store_chunks, &ctx);
    return PARPRIM_OK;
}
