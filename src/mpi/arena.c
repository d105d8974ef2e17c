#include "mpi/arena.h"

enum { ALIGNMENT = 16 };

static void *allocate(void *user, size_t bytes, parprim_memory kind, void *stream)
{
    pp_mpi_arena *const arena = user;
    (void)kind, (void)stream;
    bytes += -bytes % ALIGNMENT;
    if (bytes > (size_t)(arena->end - arena->top))
        return NULL;
    arena->top += bytes;
    return arena->top - bytes;
}

static void release(void *user, void *block, size_t bytes, parprim_memory kind, void *stream)
{
    (void)bytes, (void)kind, (void)stream;
    ((pp_mpi_arena *)user)->top = block;
}

void pp_mpi_open_arena(pp_mpi_call *call, pp_mpi_arena *arena, size_t bytes)
{
    char *const memory = pp_mpi_host_scratch(call, 1, bytes).data;
    *arena = (pp_mpi_arena){{allocate, release, arena},
                            call->policy.allocator,
                            memory,
                            memory ? memory + bytes : NULL,
                            call->loan_count};
    call->policy.allocator = &arena->allocator;
}

void pp_mpi_close_arena(pp_mpi_call *call, pp_mpi_arena *arena)
{
    call->loan_count = arena->earlier_loans;
    call->policy.allocator = arena->callers;
}
