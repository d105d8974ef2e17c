/* Growing and freeing a list of edges. */
#include "edges.h"

#include <stdlib.h>

static bool resize(int32_t **array, int64_t capacity)
{
    int32_t *resized = realloc(*array, (size_t)capacity * sizeof **array);
    if (resized)
        *array = resized;
    return resized;
}

bool add_edge(struct edge_list *edges, int32_t row, int32_t column)
{
    if (edges->count == edges->capacity) {
        const int64_t capacity = 2 * edges->capacity + 1024;
        if (!resize(&edges->rows, capacity) || !resize(&edges->columns, capacity))
            return false;
        edges->capacity = capacity;
    }
    edges->rows[edges->count] = row;
    edges->columns[edges->count++] = column;
    return true;
}

void free_edges(struct edge_list *edges)
{
    free(edges->rows);
    free(edges->columns);
    free(edges->values);
    *edges = (struct edge_list){0};
}
