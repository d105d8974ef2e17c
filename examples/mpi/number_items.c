/* Gives every item of a distributed mesh a global number, with no gaps and in the order of the
 * cells. parprim scans the counts within each rank, and MPI_Exscan the totals across ranks.
 *
 *     PARPRIM_BACKEND=cuda:local mpirun -n 4 number_items
 *
 * The output is the same for any number of ranks and any backend.
 */
#include <mpi.h>
#include <parprim.h>

#include <inttypes.h>
#include <stdio.h>

enum { CELLS = 1000000 };

static void require(int succeeded)
{
    if (!succeeded) {
        fprintf(stderr, "%s\n", parprim_last_error());
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
}

static void *allocate(parprim_memory kind, size_t bytes)
{
    void *const memory = parprim_alloc(NULL, kind, bytes);
    require(memory != NULL);
    return memory;
}

/* Stands for the application: cell c holds c % 5 items. */
static int32_t *count_items(int64_t first_cell, int64_t cells)
{
    int32_t *const counts = allocate(PARPRIM_MEM_MANAGED, cells * sizeof(*counts));
    for (int64_t i = 0; i < cells; i++)
        counts[i] = (int32_t)((first_cell + i) % 5);
    return counts;
}

/* Writes the number of each cell's first item, and returns how many items this rank has. */
static int64_t number_items(const int32_t *counts, int64_t cells, int rank, int64_t *first_numbers)
{
    int64_t mine, before = 0;
    require(parprim_reduce(NULL, PARPRIM_SUM, counts, cells, &mine) == PARPRIM_OK);
    MPI_Exscan(&mine, &before, 1, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
    if (rank == 0) /* where MPI leaves the result undefined */
        before = 0;
    require(parprim_exclusive_scan(NULL, PARPRIM_SUM, counts, cells, first_numbers, &before) ==
            PARPRIM_OK);
    return mine;
}

int main(int argc, char **argv)
{
    int rank, ranks, provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);

    const int64_t first_cell = (int64_t)CELLS * rank / ranks;
    const int64_t cells = (int64_t)CELLS * (rank + 1) / ranks - first_cell;
    int32_t *const counts = count_items(first_cell, cells);
    int64_t *const first_numbers = allocate(PARPRIM_MEM_DEVICE, cells * sizeof(*first_numbers));

    int64_t mine[2] = {number_items(counts, cells, rank, first_numbers)}, all[2];
    require(parprim_reduce(NULL, PARPRIM_SUM, first_numbers, cells, &mine[1]) == PARPRIM_OK);
    MPI_Reduce(mine, all, 2, MPI_INT64_T, MPI_SUM, 0, MPI_COMM_WORLD);
    if (rank == 0)
        printf("%" PRId64 " items, checksum %" PRId64 "\n", all[0], all[1]);

    parprim_free(NULL, counts);
    parprim_free(NULL, first_numbers);
    MPI_Finalize();
    return 0;
}
