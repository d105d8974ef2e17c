/* Assembly in eleven calls, with no loop and no kernel.
 *
 * The usual way sorts the triples by a 64-bit key of row and column. It is quicker to sort by the
 * row alone and then to sort the short rows, and to move each value only once, at the end. */
#include "assemble.h"

/* Finds where each row starts in a sorted list of n row numbers. */
static parprim_status find_offsets(const parprim_policy *policy, const int32_t *rows, int64_t n,
                                   const struct workspace *work, const struct matrix *matrix)
{
    return parprim_lower_bound(policy, rows, n, work->row_numbers, matrix->n_rows + 1,
                               matrix->offsets, 0);
}

/* Leaves the triples in the workspace, by row and then by column. Both sorts are stable, so
 * duplicates keep their order and are summed alike on every backend. */
static bool sort_triples(const parprim_policy *policy, const struct triples *triples,
                         const struct workspace *work, const struct matrix *matrix)
{
    const int64_t n = triples->count;
    return !parprim_argsort(policy, triples->rows, n, work->order, 0) &&
           !parprim_gather(policy, triples->rows, n, work->order, n, work->rows, 0) &&
           !find_offsets(policy, work->rows, n, work, matrix) &&
           !parprim_gather(policy, triples->columns, n, work->order, n, work->columns, 0) &&
           !parprim_segmented_sort_by_key(policy, work->columns, work->order, n, matrix->offsets,
                                          matrix->n_rows, 0) &&
           !parprim_gather(policy, triples->values, n, work->order, n, work->values, 0);
}

/* A run of equal columns is one entry. It cannot cross from a row r to the next row s: the column
 * would be r or s, so each row would hold the other's number, and r would end after s starts. */
static bool sum_duplicates(const parprim_policy *policy, const struct triples *triples,
                           const struct workspace *work, struct matrix *matrix)
{
    const int64_t n = triples->count;
    int32_t *row_of_entry = work->order;
    return !parprim_reduce_by_key(policy, PARPRIM_SUM, work->columns, work->values, n,
                                  matrix->columns, matrix->values, &matrix->n_entries) &&
           !parprim_reduce_by_key(policy, PARPRIM_MIN, work->columns, work->rows, n,
                                  matrix->columns, row_of_entry, &matrix->n_entries) &&
           !find_offsets(policy, row_of_entry, matrix->n_entries, work, matrix);
}

bool assemble(const parprim_policy *policy, const struct triples *triples,
              const struct workspace *work, struct matrix *matrix)
{
    /* On a GPU, only the calls that return a count to the host then wait. */
    parprim_policy queued = policy ? *policy : (parprim_policy){0};
    queued.flags |= PARPRIM_ASYNC;
    return !parprim_sequence(&queued, work->row_numbers, matrix->n_rows + 1, 0) &&
           sort_triples(&queued, triples, work, matrix) &&
           sum_duplicates(&queued, triples, work, matrix) && !parprim_wait(&queued);
}
