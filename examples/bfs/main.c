/* bfs [SIZE | FILE]: searches the graph of examples/csr from its busiest node, without leaving the
 * backend's memory. search.c is the part to copy. */
#include "edges.h"
#include "power_law.h"
#include "program.h"
#include "search.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { USUAL_NODES = 500000, EDGES_PER_NODE = 16 };

/* The edges are in the backend's memory. */
static struct csr build_graph(int64_t n_nodes, int64_t n_edges, int32_t *rows, int32_t *columns)
{
    struct csr graph = {.n_rows = n_nodes, .n_entries = n_edges, .columns = columns};
    graph.offsets = backend_array(n_nodes + 1, sizeof *graph.offsets);
    graph.lengths = backend_array(n_nodes, sizeof *graph.lengths);
    require(!build_csr(&resident, rows, &graph));
    return graph;
}

static struct csr generate_graph(int32_t n_nodes)
{
    const int64_t n = (int64_t)n_nodes * EDGES_PER_NODE;
    int32_t *rows = backend_array(n, sizeof *rows), *columns = backend_array(n, sizeof *columns);
    require(!generate_power_law(&resident, n, n_nodes, rows, columns));
    return build_graph(n_nodes, n, rows, columns);
}

static struct csr read_graph(const char *path)
{
    struct edge_list edges = {0};
    char error[EDGES_ERROR_SIZE];
    if (!read_edges(path, &edges, error)) {
        fprintf(stderr, "%s\n", error);
        exit(EXIT_FAILURE);
    }
    const int64_t n = edges.count, n_rows = edges.n_rows;
    int32_t *rows = upload(edges.rows, n, sizeof *rows), last_column = 0;
    int32_t *columns = upload(edges.columns, n, sizeof *columns);
    free_edges(&edges);
    /* A matrix may have more columns than rows. */
    require(!parprim_reduce(&resident, PARPRIM_MAX, columns, n, &last_column));
    return build_graph(last_column < n_rows ? n_rows : last_column + INT64_C(1), n, rows, columns);
}

int main(int argc, char **argv)
{
    const bool is_file = argc == 2 && argv[1][strspn(argv[1], "0123456789")] && argv[1][0] != '-';
    const int64_t size = start_program(is_file ? 1 : argc, argv,
                                       "bfs [SIZE | FILE], for a graph of SIZE nodes or a file's",
                                       USUAL_NODES, INT32_MAX / EDGES_PER_NODE);
    const struct csr graph = is_file ? read_graph(argv[1]) : generate_graph((int32_t)size);

    int64_t source = 0;
    struct search search = {
        .queue = backend_array(graph.n_rows + 1, sizeof *search.queue),
        .claims = backend_array(graph.n_rows, sizeof *search.claims),
        .starts = backend_array(graph.n_rows + 1, sizeof *search.starts),
        .ends = backend_array(graph.n_entries, sizeof *search.ends),
    };
    require(!parprim_argmax(&resident, graph.lengths, graph.n_rows, &source, 0));
    require(search_from(&resident, &graph, (int32_t)source, &search));

    printf("nodes     %" PRId64 "\n", graph.n_rows);
    printf("edges     %" PRId64 "\n", graph.n_entries);
    printf("source    %" PRId64 "\n", source);
    printf("reached   %" PRId64 "\n", search.n_reached);
    printf("depth     %" PRId64 "\n", search.depth);
    printf("checksum  %016" PRIx64 "\n",
           add_to_checksum(0, search.queue, search.n_reached, sizeof *search.queue));
    finish_program();
    return 0;
}
