/* The total of a whole subtree under a user's operator, on one thread. */
#ifndef PP_SERIAL_SUBTREE_H
#define PP_SERIAL_SUBTREE_H

#include "backend_serial/user/streams.h"

/* The memory that it works in, which fits the first cache. */
enum { PP_SUBTREE_BYTES = 16 << 10 };

typedef struct pp_subtree_plan {
    const parprim_definition *op;
    const void *in;
    const parprim_binding *map;
    pp_user_loop *run;
    /* If it is null, a tile is a plain array, and a word is a whole item. */
    void (*pair_planes)(char *out, const char *in);
    size_t word, tile_bytes;
    int64_t tile_items, most_items;
    pp_streams streams;
} pp_subtree_plan;

/* `in` is an array or a map, of n items. */
void pp_plan_subtrees(pp_subtree_plan *plan, const parprim_definition *op, const void *in,
                      int64_t n);

/* n is a power of two, from the plan's tile_items to its most_items. `memory` has the greatest
 * alignment of an item. */
void pp_total_subtree(const pp_subtree_plan *plan, int64_t first, int64_t n, char *memory,
                      char *total);

#endif
