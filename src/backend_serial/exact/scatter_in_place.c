/* scatter_reduce and histogram, for operators that never round, where there are too many outputs
 * for private tables. The indices are validated first, and threads then update the outputs
 * themselves.
 *
 * An atomic update costs several plain ones. So in a first pass a thread locks the pages of outputs
 * that it is using, and updates them plainly. It never waits for a lock, and takes only a few for
 * each block of items. What it could not do is left to a second pass, which uses atomics from
 * behind a small direct-mapped cache, as in Cieslewicz and Ross's hybrid aggregation (2007). That
 * takes a frequent output's items without contention, and prefetches the others' outputs.
 */
#include <stdatomic.h>

#include "backend_serial/exact/scatter_associative.h"

enum {
    BLOCK = PP_PLACES_BLOCK,
    /* A thread's locks, and its cached outputs, have a slot each among this many. */
    SLOT_BITS = 8,
    SLOTS = 1 << SLOT_BITS,
    MIN_PAGE_BITS = 12,
    LOCKS_FOR_A_BLOCK = 16,
    /* After each block that it cannot finish, a thread skips twice as many, up to this. */
    MOST_SKIPPED = 64,
    /* The cache's hash changes this often, so that no two frequent outputs keep meeting in it. */
    BLOCKS_FOR_A_HASH = 64,
};

typedef struct place_context {
    const pp_scatter_reduce_args *args;
    arithmetic arithmetic;
    pp_tables outputs; /* they serve as the one table */
    int page_bits;
    atomic_bool *locks; /* for each page; null if there is one thread */
    uint16_t *done;     /* for each block, how many items the first pass took; null if none did */
} place_context;

static int64_t end_of(const place_context *ctx, int64_t block)
{
    return pp_min(block * BLOCK, ctx->args->index.n);
}

/* ---- Under locks ---- */

/* A slot has its page's number plus one, or 0. */
static void unlock(const place_context *ctx, uint32_t *slot)
{
    if (*slot)
        atomic_store_explicit(&ctx->locks[*slot - 1], false, memory_order_release);
    *slot = 0;
}

/* Returns how many of the first items have their pages locked. The slots that those use must keep
 * their locks, so an item that would take one of them ends the block. */
static int64_t lock_pages(const place_context *ctx, uint32_t *held, const pp_places *places,
                          int64_t n)
{
    const int bits = ctx->page_bits;
    const bool is_one_page = places->low >> bits == places->high >> bits;
    bool is_used[SLOTS] = {0};
    for (int64_t i = 0, taken = 0; i < n; i++) {
        if (places->of[i] >= ctx->outputs.bins)
            continue;
        const uint32_t page = places->of[i] >> bits, s = page * 0x9e3779b1U >> (32 - SLOT_BITS);
        if (held[s] != page + 1) {
            atomic_bool *const lock = &ctx->locks[page];
            if (is_used[s] || taken++ == LOCKS_FOR_A_BLOCK ||
                atomic_load_explicit(lock, memory_order_relaxed) ||
                atomic_exchange_explicit(lock, true, memory_order_acquire))
                return i;
            unlock(ctx, &held[s]);
            held[s] = page + 1;
        }
        if (is_one_page)
            break;
        is_used[s] = true;
    }
    return n;
}

static void update_plainly(void *argument, pp_part part)
{
    place_context *ctx = argument;
    const pp_scatter_reduce_args *args = ctx->args;
    uint32_t held[SLOTS] = {0};
    pp_places places = {0};
    pp_map_buffer maps[2];
    pp_deposits d = {0};
    for (int64_t block = part.begin, skipped = 0; block < part.end; block += 1 + skipped) {
        const int64_t first = block * BLOCK;
        if (first >= d.end) {
            d.end = first;
            pp_next_deposits(&d, maps, args, end_of(ctx, part.end));
        }
        const int64_t n = pp_get_find_places()(&places, &ctx->outputs, &args->index, &d, first);
        const int64_t done = ctx->locks ? lock_pages(ctx, held, &places, n) : n;
        if (done)
            pp_combine_block(&ctx->arithmetic, &ctx->outputs, args->fold.out, &places,
                             item_at(&d, ctx->arithmetic.size, first), done);
        if (ctx->done)
            ctx->done[block] = (uint16_t)done;
        skipped = done == n ? 0 : pp_clamp(2 * skipped, 1, MOST_SKIPPED);
    }
    for (int s = 0; ctx->locks && s < SLOTS; s++)
        unlock(ctx, &held[s]);
}

/* ---- Cached atomics ---- */

/* NOLINTBEGIN(bugprone-macro-parentheses): T is a type */
#define UPDATE_ATOMICALLY(T)                                                                       \
    do {                                                                                           \
        T *const output = (T *)out + bin;                                                          \
        if (a->combiner == ADD) {                                                                  \
            __atomic_fetch_add(output, (T)entered, __ATOMIC_RELAXED);                              \
            break;                                                                                 \
        }                                                                                          \
        T seen = __atomic_load_n(output, __ATOMIC_RELAXED), next;                                  \
        while ((next = (T)updated(a, sizeof(T), seen, entered)) != seen &&                         \
               !__atomic_compare_exchange_n(output, &seen, next, true, __ATOMIC_RELAXED,           \
                                            __ATOMIC_RELAXED))                                     \
            continue;                                                                              \
    } while (0)
/* NOLINTEND(bugprone-macro-parentheses) */

static void update_output(const arithmetic *a, void *out, uint64_t bin, uint64_t entered)
{
    switch (a->size) {
    case 1: UPDATE_ATOMICALLY(uint8_t); break;
    case 2: UPDATE_ATOMICALLY(uint16_t); break;
    case 4: UPDATE_ATOMICALLY(uint32_t); break;
    default: UPDATE_ATOMICALLY(uint64_t);
    }
}

typedef struct cached_output {
    uint64_t bin, entered;
} cached_output;

static void update_through_cache(const place_context *ctx, cached_output *cache,
                                 uint64_t multiplier, pp_deposits d)
{
    const arithmetic a = ctx->arithmetic;
    const size_t index_size = pp_type_size(ctx->args->index.type);
    const int32_t base = ctx->args->index.base;
    const uint64_t bins = ctx->outputs.bins;
    char *const out = ctx->args->fold.out;
    for (int64_t i = d.begin; i < d.end; i++) {
        const uint64_t bin = pp_bin_at(d.index, index_size, base, i);
        if (bin >= bins)
            continue;
        const uint64_t entered = d.in ? enter(&a, a.size, pp_word_at(d.in, a.size, i)) : 1;
        cached_output *const slot = &cache[bin * multiplier >> (64 - SLOT_BITS)];
        if (slot->bin == bin) {
            slot->entered = combine(a.combiner, slot->entered, entered);
            continue;
        }
        __builtin_prefetch(out + bin * a.size, 1);
        if (slot->bin < bins)
            update_output(&a, out, slot->bin, slot->entered);
        *slot = (cached_output){bin, entered};
    }
}

/* An output that a new hash leaves in the wrong slot is still good, and is evicted like any other.
 */
static void update_atomically(void *argument, pp_part part)
{
    const place_context *ctx = argument;
    cached_output cache[SLOTS];
    memset(cache, 0xff, sizeof cache);
    pp_map_buffer maps[2];
    for (int64_t block = part.begin; block < part.end; block++) {
        const uint64_t multiplier =
            (2 * (uint64_t)(block / BLOCKS_FOR_A_HASH) + 1) * 0x9e3779b97f4a7c15;
        pp_deposits d = {.end = block * BLOCK + (ctx->done ? ctx->done[block] : 0)};
        while (pp_next_deposits(&d, maps, ctx->args, end_of(ctx, block + 1)))
            update_through_cache(ctx, cache, multiplier, d);
    }
    for (int s = 0; s < SLOTS; s++)
        if (cache[s].bin < ctx->outputs.bins)
            update_output(&ctx->arithmetic, ctx->args->fold.out, cache[s].bin, cache[s].entered);
}

/* ---- The whole call ---- */

/* Pages are so large that their locks take no more room than the blocks' counts. */
static parprim_status take_locks(pp_call *call, place_context *ctx, int64_t blocks)
{
    const uint64_t bins = ctx->outputs.bins;
    ctx->page_bits = (int)pp_max(MIN_PAGE_BITS, pp_excess_bits(bins / (uint64_t)blocks, 1));
    const size_t bytes =
        blocks * sizeof *ctx->done + ((bins >> ctx->page_bits) + 1) * sizeof *ctx->locks;
    ctx->done = call->services->scratch(call, bytes, PARPRIM_MEM_HOST);
    if (!ctx->done)
        return PARPRIM_ERR_MEMORY;
    memset(ctx->done, 0, bytes);
    ctx->locks = (atomic_bool *)(ctx->done + blocks);
    return PARPRIM_OK;
}

parprim_status pp_scatter_in_place(pp_call *call, const pp_scatter_reduce_args *args, int workers)
{
    const pp_index_array *index = &args->index;
    place_context ctx = {args, arithmetic_for(args->fold.op, args->fold.in_type),
                         .outputs = {.bins = pp_index_bound(index), .prefetches = true}};
    const int64_t blocks = pp_divide_up(index->n, BLOCK);
    const int64_t grain = workers == 1 ? blocks : PP_EXACT_GRAIN / BLOCK;
    const bool are_cells = is_plain(&ctx.arithmetic) && pp_has_places(index);
    if (!index->skips_outside)
        PP_TRY(pp_validate_indices(call, index));
    if (are_cells && workers > 1) {
        pp_note_method(call, "locked pages");
        PP_TRY(take_locks(call, &ctx, blocks));
    }
    PP_TRY(clear_counts(call, args));
    if (are_cells)
        call->parallel_for(call, blocks, grain, update_plainly, &ctx);
    if (!are_cells || workers > 1) {
        pp_note_method(call, "cached atomics");
        call->parallel_for(call, blocks, grain, update_atomically, &ctx);
    }
    return PARPRIM_OK;
}
