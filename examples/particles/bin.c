/* Binning with no loop and no kernel. The selection and the sort work on indices, so that each
 * array of the particles moves only once. */
#include "bin.h"

/* Sets out's count and cells, and work->order to where each of out's particles is now. */
static bool order_the_living(const parprim_policy *policy, const struct particles *in,
                             const struct workspace *work, struct particles *out)
{
    const uint8_t dead = 0;
    return !parprim_copy_if(policy, work->numbers, in->lives, in->count, PARPRIM_NE, &dead,
                            work->order, &out->count) &&
           !parprim_gather(policy, in->cells, in->count, work->order, out->count, out->cells, 0) &&
           !parprim_sort_by_key(policy, out->cells, work->order, out->count, 0);
}

static bool move_particles(const parprim_policy *policy, const struct particles *in,
                           const int32_t *order, const struct particles *out)
{
    const int64_t n_in = in->count, n = out->count;
    return !parprim_gather(policy, in->positions, n_in, order, n, out->positions, 0) &&
           !parprim_gather(policy, in->velocities, n_in, order, n, out->velocities, 0) &&
           !parprim_gather(policy, in->masses, n_in, order, n, out->masses, 0) &&
           !parprim_gather(policy, in->lives, n_in, order, n, out->lives, 0);
}

/* A search and a segmented sum serve the empty cells too, which reduce_by_key would leave out. */
static bool fill_grid(const parprim_policy *policy, const struct particles *sorted,
                      const int32_t *cell_numbers, const struct grid *grid)
{
    return !parprim_lower_bound(policy, sorted->cells, sorted->count, cell_numbers,
                                grid->n_cells + 1, grid->starts, 0) &&
           !parprim_segmented_reduce(policy, PARPRIM_SUM, sorted->masses, sorted->count,
                                     grid->starts, grid->n_cells, grid->masses, 0);
}

bool bin_particles(const parprim_policy *policy, const struct particles *in,
                   const struct workspace *work, struct particles *out, const struct grid *grid)
{
    const int64_t n_numbers = in->count > grid->n_cells ? in->count : grid->n_cells + 1;
    return !parprim_sequence(policy, work->numbers, n_numbers, 0) &&
           order_the_living(policy, in, work, out) &&
           move_particles(policy, in, work->order, out) &&
           fill_grid(policy, out, work->numbers, grid);
}
