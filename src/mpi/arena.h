/* Host memory that a call reserves, so that no later step can fail for want of it. While an arena
 * is open it is the call's allocator, and blocks must go back to it last first. */
#ifndef PP_MPI_ARENA_H
#define PP_MPI_ARENA_H

#include "mpi/arrays.h"

typedef struct pp_mpi_arena {
    parprim_allocator allocator;
    const parprim_allocator *callers;
    char *top, *end;
    int earlier_loans;
} pp_mpi_arena;

/* A local step. The arena must be closed even if it fails. */
void pp_mpi_open_arena(pp_mpi_call *call, pp_mpi_arena *arena, size_t bytes);

/* Gives back the scratch that was taken from it. */
void pp_mpi_close_arena(pp_mpi_call *call, pp_mpi_arena *arena);

#endif
