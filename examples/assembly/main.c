/* assembly [SIZE]: assembles the matrix of heat conduction in a cube of tetrahedra, without
 * leaving the backend's memory. assemble.c is the part to copy. */
#include "mesh.h"
#include "program.h"

#include <inttypes.h>
#include <stdio.h>

/* A larger cube has 2^31 triples. */
enum { USUAL_SIDE = 32, LARGEST_SIDE = 281 };

/* A node has entries for itself and for at most 14 neighbours. */
enum { LONGEST_ROW = 15 };

/* Each element's conductivity is random, between 1 and 2. */
static struct triples upload_triples(int32_t side)
{
    const int64_t n = count_elements(side) * TRIPLES_PER_ELEMENT;
    const struct triples host = {n, host_array(n, sizeof *host.rows),
                                 host_array(n, sizeof *host.columns),
                                 host_array(n, sizeof *host.values)};
    for (int32_t element = 0; element < count_elements(side); element++)
        write_element(side, element, 1 + random_bits() * 0x1p-24, &host,
                      (int64_t)element * TRIPLES_PER_ELEMENT);
    return (struct triples){n, upload(host.rows, n, sizeof *host.rows),
                            upload(host.columns, n, sizeof *host.columns),
                            upload(host.values, n, sizeof *host.values)};
}

static void report(const struct triples *triples, const struct matrix *matrix)
{
    const int64_t n = matrix->n_entries;
    const double *values = matrix->values, zero = 0;
    double squares = 0;
    int64_t nonzero = 0;
    require(!parprim_count_if(&resident, values, n, PARPRIM_NE, &zero, &nonzero));
    require(!parprim_dot(&resident, values, matrix->values, n, &squares));

    uint64_t sum = add_to_checksum(0, matrix->offsets, matrix->n_rows + 1, sizeof *matrix->offsets);
    sum = add_to_checksum(sum, matrix->columns, n, sizeof *matrix->columns);
    sum = add_to_checksum(sum, matrix->values, n, sizeof *matrix->values);

    printf("triples         %" PRId64 "\n", triples->count);
    printf("rows            %" PRId64 "\n", matrix->n_rows);
    printf("entries         %" PRId64 "\n", n);
    printf("not zero        %" PRId64 "\n", nonzero);
    printf("sum of squares  %.10g\n", squares);
    printf("checksum        %016" PRIx64 "\n", sum);
}

int main(int argc, char **argv)
{
    const int32_t side = (int32_t)start_program(
        argc, argv, "assembly [SIZE], for a cube with SIZE cells along an edge", USUAL_SIDE,
        LARGEST_SIDE);
    const struct triples triples = upload_triples(side);
    const int64_t n = triples.count, n_rows = count_nodes(side);

    const struct workspace work = {
        .order = backend_array(n, sizeof *work.order),
        .rows = backend_array(n, sizeof *work.rows),
        .columns = backend_array(n, sizeof *work.columns),
        .values = backend_array(n, sizeof *work.values),
        .row_numbers = backend_array(n_rows + 1, sizeof *work.row_numbers),
    };
    struct matrix matrix = {
        .n_rows = n_rows,
        .offsets = backend_array(n_rows + 1, sizeof *matrix.offsets),
        .columns = backend_array(n_rows * LONGEST_ROW, sizeof *matrix.columns),
        .values = backend_array(n_rows * LONGEST_ROW, sizeof *matrix.values),
    };
    require(assemble(&resident, &triples, &work, &matrix));

    report(&triples, &matrix);
    finish_program();
    return 0;
}
