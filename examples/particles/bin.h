/* Particle binning: the step that a particle-in-cell code takes after its particles have moved. */
#ifndef BIN_H
#define BIN_H

#include <parprim.h>

#include <stdbool.h>

struct vector {
    float x, y, z;
};

struct particles {
    int64_t count; /* below 2^31 */
    int32_t *cells;
    struct vector *positions, *velocities;
    float *masses;
    uint8_t *lives; /* the steps that are left; 0 for the dead */
};

struct grid {
    int64_t n_cells;
    int32_t *starts; /* n_cells + 1: cell c has the particles from starts[c] up to starts[c + 1] */
    float *masses;   /* n_cells */
};

struct workspace {
    int32_t *numbers; /* one for each particle or each of the starts, whichever are more */
    int32_t *order;   /* one for each particle */
};

/* Writes the living particles to `out`, by cell and within a cell in their old order, and fills
 * the grid's arrays. If this returns false, parprim_last_error() says why. */
bool bin_particles(const parprim_policy *policy, const struct particles *in,
                   const struct workspace *work, struct particles *out, const struct grid *grid);

#endif
