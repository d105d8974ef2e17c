#include "mpi/arrays.h"

#include "core/map.h"

pp_mpi_array pp_mpi_locate(pp_mpi_call *call, const char *name, const void *data, int64_t n,
                           size_t item_size)
{
    pp_mpi_array array = {name, (void *)data, n, item_size, PARPRIM_MEM_HOST};
    if (n)
        PP_MPI_LOCALLY(call, parprim_policy_resolve(&call->policy, data, n, NULL, &array.kind));
    call->notice.uses_device |= array.kind != PARPRIM_MEM_HOST;
    return array;
}

/* A copy onto itself moves nothing, but waits as any call does. parprim_wait would pass over the
 * default stream on a CPU backend, and would take the faults of the caller's earlier calls. */
void pp_mpi_await(pp_mpi_call *call, const pp_mpi_array *array)
{
    if (call->notice.uses_device && array->n && !pp_is_map(array->data))
        PP_MPI_LOCALLY(call, parprim_copy(&call->policy, array->data, array->data, 1));
}

/* Under auto, device memory decides before pageable memory, and that before managed memory. */
static int precedence(const pp_mpi_array *array)
{
    static const int of_kind[] = {[PARPRIM_MEM_PINNED] = 1,
                                  [PARPRIM_MEM_MANAGED] = 2,
                                  [PARPRIM_MEM_HOST] = 3,
                                  [PARPRIM_MEM_DEVICE] = 4};
    return array->n ? of_kind[array->kind] : 0;
}

void pp_mpi_choose_backend(pp_mpi_call *call, const pp_mpi_array *first, const pp_mpi_array *second)
{
    const pp_mpi_array *const decisive = precedence(second) > precedence(first) ? second : first;
    const parprim_policy given = call->policy;
    PP_MPI_LOCALLY(call, parprim_policy_resolve(&given, decisive->n ? decisive->data : NULL,
                                                decisive->n, &call->policy, NULL));
    call->notice.uses_device |= pp_mpi_runs_on_device(call) || given.stream;
    pp_mpi_await(call, first);
    pp_mpi_await(call, second);
}

/* ---- Scratch ---- */

static pp_mpi_array borrow(pp_mpi_call *call, parprim_memory kind, int64_t n, size_t item_size)
{
    pp_mpi_array array = {"scratch", NULL, n, item_size, kind};
    if (!n || pp_mpi_has_failed(call))
        return array;
    pp_loan *const loan = &call->loans[call->loan_count];
    PP_MPI_LOCALLY(call, call->core->borrow(&call->policy, kind, (size_t)n * item_size, loan));
    if (!pp_mpi_has_failed(call)) {
        call->loan_count++;
        array.data = loan->data;
    }
    return array;
}

pp_mpi_array pp_mpi_host_scratch(pp_mpi_call *call, int64_t n, size_t item_size)
{
    return borrow(call, PARPRIM_MEM_HOST, n, item_size);
}

pp_mpi_array pp_mpi_backend_scratch(pp_mpi_call *call, int64_t n, size_t item_size)
{
    return borrow(call, pp_mpi_runs_on_device(call) ? PARPRIM_MEM_DEVICE : PARPRIM_MEM_HOST, n,
                  item_size);
}

/* The latest loan comes first, since one from an arena may start where the arena does. */
void pp_mpi_give_back(pp_mpi_call *call, const pp_mpi_array *scratch)
{
    for (int i = call->loan_count - 1; i >= 0; i--) {
        if (call->loans[i].data == scratch->data) {
            call->core->give_back(&call->policy, &call->loans[i]);
            call->loans[i] = call->loans[--call->loan_count];
            return;
        }
    }
}

/* ---- Staging ---- */

void pp_mpi_copy(pp_mpi_call *call, const pp_mpi_array *to, int64_t to_index,
                 const pp_mpi_array *from, int64_t from_index, int64_t n)
{
    if (n)
        PP_MPI_LOCALLY(call,
                       parprim_copy(&call->policy, pp_mpi_item(to, to_index),
                                    pp_mpi_item(from, from_index), (size_t)n * to->item_size));
}

static bool is_reachable(const pp_mpi_call *call, const pp_mpi_array *array)
{
    return !array->n ||
           array->kind != (pp_mpi_runs_on_device(call) ? PARPRIM_MEM_HOST : PARPRIM_MEM_DEVICE);
}

void pp_mpi_admit(pp_mpi_call *call, const pp_mpi_array *array)
{
    if (!call->may_stage && !is_reachable(call, array))
        pp_mpi_refuse(call, PARPRIM_ERR_UNSUPPORTED,
                      "%s (%p) is in %s memory that this backend cannot reach, and the policy has "
                      "PARPRIM_NO_STAGING; move the array or clear the flag",
                      array->name, array->data,
                      array->kind == PARPRIM_MEM_HOST ? "host" : "device");
}

static pp_mpi_array store_map(pp_mpi_call *call, const pp_mpi_array *map)
{
    const pp_mpi_array stored = pp_mpi_backend_scratch(call, map->n, map->item_size);
    parprim_policy policy = call->policy;
    policy.flags |= call->may_stage ? 0 : PARPRIM_NO_STAGING;
    PP_MPI_LOCALLY(call,
                   call->core->store_map(&policy, map->data, map->item_size, map->n, stored.data));
    return stored;
}

pp_mpi_array pp_mpi_prepare_input(pp_mpi_call *call, const pp_mpi_array *input)
{
    if (pp_is_map(input->data))
        return store_map(call, input);
    pp_mpi_admit(call, input);
    if (is_reachable(call, input))
        return *input;
    const pp_mpi_array staged = pp_mpi_backend_scratch(call, input->n, input->item_size);
    pp_mpi_copy(call, &staged, 0, input, 0, input->n);
    return staged;
}
