/* The local steps of a sort across ranks. */
#ifndef PP_MPI_MERGE_H
#define PP_MPI_MERGE_H

#include "mpi/arrays.h"

typedef struct pp_mpi_order {
    parprim_type key_type;
    uint32_t flags;
} pp_mpi_order;

/* The keys, and then the values if there are any. */
typedef struct pp_mpi_items {
    int count;
    pp_mpi_array arrays[2];
} pp_mpi_items;

/* Sorts n items from `first` on. */
parprim_status pp_mpi_sort_part(const parprim_policy *policy, pp_mpi_order order,
                                const pp_mpi_items *items, int64_t first, int64_t n);

/* The most items that a merge of n would sort at a time, or 0 if sorting them all is as quick. */
int64_t pp_mpi_merge_slice(const pp_mpi_call *call, int64_t n);

/* Merges, stably and in host memory, the runs that the group's receive_cuts mark. It spoils the
 * send_cuts. */
void pp_mpi_merge(pp_mpi_call *call, pp_mpi_order order, const pp_mpi_items *to,
                  const pp_mpi_items *runs, int64_t slice);

#endif
