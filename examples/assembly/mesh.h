/* A cube of unit cells, each cut into six tetrahedra, and their matrices for heat conduction. */
#ifndef MESH_H
#define MESH_H

#include "assemble.h"

enum { ELEMENTS_PER_CELL = 6, TRIPLES_PER_ELEMENT = 16 };

/* `side` is the number of cells along an edge. */
static inline int64_t count_elements(int64_t side)
{
    return ELEMENTS_PER_CELL * side * side * side;
}

static inline int64_t count_nodes(int64_t side)
{
    return (side + 1) * (side + 1) * (side + 1);
}

/* Writes an element's stiffness matrix to triples in host memory, from position `at` on. */
void write_element(int32_t side, int32_t element, double conductivity,
                   const struct triples *triples, int64_t at);

#endif
