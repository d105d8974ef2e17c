/* Kuhn's triangulation: each tetrahedron walks from a cell's lowest corner to its highest, with
 * one step along each axis, and the six orders of the axes fill the cell. */
#include "mesh.h"

static const int axis_orders[ELEMENTS_PER_CELL][3] = {{0, 1, 2}, {0, 2, 1}, {1, 0, 2},
                                                      {1, 2, 0}, {2, 0, 1}, {2, 1, 0}};

/* The dot products of the gradients of the four linear basis functions. The steps are orthogonal
 * and of length 1, so these are the same in every element. */
static const int gradient_products[4][4] = {
    {1, -1, 0, 0}, {-1, 2, -1, 0}, {0, -1, 2, -1}, {0, 0, -1, 1}};

void write_element(int32_t side, int32_t element, double conductivity,
                   const struct triples *triples, int64_t at)
{
    const int32_t cell = element / ELEMENTS_PER_CELL;
    const int32_t x = cell % side, y = cell / side % side, z = cell / side / side;
    const int32_t strides[3] = {1, side + 1, (side + 1) * (side + 1)};
    const int *axes = axis_orders[element % ELEMENTS_PER_CELL];

    int32_t nodes[4] = {x * strides[0] + y * strides[1] + z * strides[2]};
    for (int step = 0; step < 3; step++)
        nodes[step + 1] = nodes[step] + strides[axes[step]];

    const double weight = conductivity / ELEMENTS_PER_CELL; /* times the element's volume */
    for (int i = 0; i < 4; i++)
        for (int j = 0; j < 4; j++, at++) {
            triples->rows[at] = nodes[i];
            triples->columns[at] = nodes[j];
            triples->values[at] = weight * gradient_products[i][j];
        }
}
