/* A sparse matrix's pattern in compressed sparse row form, with each row in ascending order. */
#ifndef CSR_H
#define CSR_H

#include <parprim.h>

struct csr {
    int64_t n_rows, n_entries;
    int64_t *offsets;  /* n_rows + 1: row r is columns[offsets[r]] up to columns[offsets[r + 1]] */
    int32_t *columns;  /* n_entries */
    uint32_t *lengths; /* n_rows */
    uint32_t longest_row;
};

/* Builds `matrix` in place. It comes with its sizes and arrays, and with entry i in row rows[i]
 * and column matrix->columns[i], in any order. `rows` is left sorted. */
parprim_status build_csr(const parprim_policy *policy, int32_t *rows, struct csr *matrix);

#endif
