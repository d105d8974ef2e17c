/* Each level of the tree has a tile, and the pairs of a full tile fill half of the next level's. So
 * the user's loops are long enough to vectorise, and so short that memory is read all the while. */
#include "backend_serial/user/subtree.h"

#include "backend_serial/simd/integer.h"
#include "backend_serial/simd/isa.h"

enum { ARRAY_TILE_BYTES = 1024, MOST_LEVELS = 16 };

/* An item of one word is its own plane. Others need a map that writes the operator's planes. */
static void choose_loops(pp_subtree_plan *plan)
{
    const parprim_definition *const op = plan->op, *const map =
                                                       plan->map ? plan->map->definition : NULL;
    const size_t word = op->item.alignment;
    plan->run = map ? pp_loop_of(map) : NULL;
    plan->pair_planes = NULL;
    for (int is_wide = 0; is_wide <= (pp_chosen_isa == PP_AVX512); is_wide++) {
        const bool has_planes = map && map->run_planes[is_wide] && map->item.alignment == word;
        if (!op->pair_planes[is_wide] || (!has_planes && word != op->item.size))
            continue;
        plan->pair_planes = op->pair_planes[is_wide];
        if (has_planes)
            plan->run = map->run_planes[is_wide];
    }
}

void pp_plan_subtrees(pp_subtree_plan *plan, const parprim_definition *op, const void *in,
                      int64_t n)
{
    const size_t size = op->item.size;
    plan->op = op;
    plan->in = in;
    plan->map = pp_map_of(in);
    choose_loops(plan);
    plan->word = plan->pair_planes ? op->item.alignment : size;
    const size_t plane_bytes = plan->pair_planes ? PARPRIM_PLANE_BYTES : ARRAY_TILE_BYTES;
    plan->tile_items = INT64_C(1) << pp_floor_log2((int64_t)(plane_bytes / plan->word));
    plan->tile_bytes = size / plan->word * plane_bytes;
    const int64_t levels = pp_min((int64_t)(PP_SUBTREE_BYTES / plan->tile_bytes), MOST_LEVELS);
    plan->most_items = plan->tile_items << (levels - 1);
    pp_find_streams(&plan->streams, in, size, n);
}

static const char *read_tile(const pp_subtree_plan *plan, int64_t first, char *tile)
{
    pp_fetch_ahead(&plan->streams, first, plan->tile_items);
    if (!plan->map)
        return (const char *)plan->in + first * plan->word;
    plan->run(plan->map, first, first + plan->tile_items, tile);
    return tile;
}

static void pair_tile(const pp_subtree_plan *plan, char *next, bool is_second, const char *full)
{
    const int64_t half = plan->tile_items / 2;
    char *const to = is_second ? next + half * plan->word : next;
    if (plan->pair_planes)
        plan->pair_planes(to, full);
    else
        plan->op->pair(to, full, half);
}

/* The loop on planes takes only whole tiles, so they are filled with copies of what is left. */
static const char *total_tile(const pp_subtree_plan *plan, const char *tile, char *memory)
{
    for (int64_t count = plan->tile_items / 2; count; count /= 2) {
        char *const next = tile == memory ? memory + plan->tile_bytes : memory;
        if (plan->pair_planes) {
            pair_tile(plan, next, false, tile);
            pair_tile(plan, next, true, tile);
        } else {
            plan->op->pair(next, tile, count);
        }
        tile = next;
    }
    return tile;
}

void pp_total_subtree(const pp_subtree_plan *plan, int64_t first, int64_t n, char *memory,
                      char *total)
{
    const char *full = memory;
    for (int64_t t = 0, tiles = n / plan->tile_items; t < tiles; t++) {
        full = read_tile(plan, first + t * plan->tile_items, memory);
        char *next = memory + plan->tile_bytes;
        for (int64_t digit = 1; digit < tiles; digit *= 2, full = next, next += plan->tile_bytes) {
            pair_tile(plan, next, t & digit, full);
            if (!(t & digit))
                break;
        }
    }
    const char *const root = total_tile(plan, full, memory);
    for (size_t w = 0; w * plan->word < plan->op->item.size; w++)
        memcpy(total + w * plan->word, root + w * PARPRIM_PLANE_BYTES, plan->word);
}
