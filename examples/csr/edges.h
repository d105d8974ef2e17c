/* A list of edges, which are a sparse matrix's entries in any order, and ways to get one. */
#ifndef EDGES_H
#define EDGES_H

#include <stdbool.h>
#include <stdint.h>

/* Start from all zeros. Rows and columns count from 0. */
struct edge_list {
    int32_t *rows, *columns;
    double *values; /* null unless read_matrix filled the list */
    int64_t count, capacity;
    int64_t n_rows;
};

enum { EDGES_ERROR_SIZE = 512 };

/* Returns false if memory runs out. */
bool add_edge(struct edge_list *edges, int32_t row, int32_t column);
void free_edges(struct edge_list *edges);

/* Reads a Matrix Market coordinate file, a DIMACS graph or an edge list. On failure, leaves the
 * list empty and writes the file's name, the line's number and the cause to `error`. */
bool read_edges(const char *path, struct edge_list *edges, char error[EDGES_ERROR_SIZE]);

/* The same for a square Matrix Market file of real numbers, with its values. */
bool read_matrix(const char *path, struct edge_list *entries, char error[EDGES_ERROR_SIZE]);

#endif
