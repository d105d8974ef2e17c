/* parprim_mpi_sort and parprim_mpi_sort_by_key: a local sort, exact splitting, one exchange and a
 * merge of the runs received, as in Cheng, Shah, Gilbert and Edelman (2007). The runs lie in the
 * ranks' order and both local steps are stable, so the whole is.
 *
 * The caller's arrays must be intact if any rank fails. On CPUs only an allocation can, so the
 * ranks reserve all their memory first, and then work in those arrays. A device can fail at any
 * step, so with one they work in scratch.
 */
#include "mpi/arena.h"
#include "mpi/exchange.h"
#include "mpi/merge.h"
#include "mpi/splitters.h"

typedef struct sort {
    pp_mpi_order order;
    pp_mpi_items callers;
} sort;

static pp_mpi_items borrow_like(pp_mpi_call *call, const pp_mpi_items *model)
{
    pp_mpi_items scratch = {.count = model->count};
    for (int i = 0; i < model->count; i++)
        scratch.arrays[i] =
            pp_mpi_backend_scratch(call, model->arrays[i].n, model->arrays[i].item_size);
    return scratch;
}

static void give_back_items(pp_mpi_call *call, const pp_mpi_items *scratch)
{
    for (int i = scratch->count - 1; i >= 0; i--)
        pp_mpi_give_back(call, &scratch->arrays[i]);
}

static void copy_items(pp_mpi_call *call, const pp_mpi_items *to, const pp_mpi_items *from)
{
    for (int i = 0; i < to->count; i++)
        pp_mpi_copy(call, &to->arrays[i], 0, &from->arrays[i], 0, to->arrays[i].n);
}

static parprim_status sort_items(const parprim_policy *policy, const sort *s,
                                 const pp_mpi_items *items)
{
    return pp_mpi_sort_part(policy, s->order, items, 0, items->arrays[0].n);
}

/* Tells each rank how many items it gets from this one. */
static void find_receive_cuts(pp_mpi_call *call)
{
    const pp_mpi_group *const group = call->group;
    int64_t *const cuts = group->receive_cuts;
    cuts[0] = 0;
    for (int rank = 0; rank < group->size; rank++)
        cuts[rank + 1] = group->send_cuts[rank + 1] - group->send_cuts[rank];
    PP_MPI_TALK(call,
                MPI_Alltoall(MPI_IN_PLACE, 1, MPI_INT64_T, cuts + 1, 1, MPI_INT64_T, group->comm));
    for (int rank = 0; rank < group->size; rank++)
        cuts[rank + 1] += cuts[rank];
}

/* Sorts `sent`, and gives the runs that belong on this rank. */
static bool sort_and_exchange(pp_mpi_call *call, const sort *s, const pp_mpi_items *sent,
                              pp_mpi_items *received)
{
    PP_MPI_LOCALLY(call, sort_items(&call->policy, s, sent));
    if (!pp_mpi_split(call, s->order.key_type, &sent->arrays[0], s->order.flags))
        return false;

    *received = borrow_like(call, sent);
    pp_mpi_exchange exchange = {call->group->send_cuts, call->group->receive_cuts,
                                .count = sent->count};
    for (int i = 0; i < sent->count; i++) {
        exchange.from[i].array = sent->arrays[i];
        exchange.to[i].array = received->arrays[i];
        /* A device's scratch is allocated in the stream's order. */
        pp_mpi_await(call, &received->arrays[i]);
    }
    find_receive_cuts(call);
    pp_mpi_prepare_exchange(call, &exchange);
    if (!pp_mpi_agree(call))
        return false;
    pp_mpi_run_exchange(call, &exchange);
    return true;
}

static void sort_in_scratch(pp_mpi_call *call, const sort *s)
{
    const pp_mpi_items sent = borrow_like(call, &s->callers);
    pp_mpi_items received;
    copy_items(call, &sent, &s->callers);
    if (!sort_and_exchange(call, s, &sent, &received))
        return;
    give_back_items(call, &sent);
    PP_MPI_LOCALLY(call, sort_items(&call->policy, s, &received));
    if (!pp_mpi_agree(call))
        return;
    copy_items(call, &s->callers, &received);
    pp_mpi_agree(call);
}

/* Enough for a local sort, by docs/backends.md, and for the splitters. The runs received take the
 * first sort's place, and beside them lies the scratch for sorting a slice. */
static size_t most_scratch(const pp_mpi_call *call, const sort *s, int64_t slice)
{
    enum { BYTES_PER_THREAD = 48 << 10, BYTES_PER_RANK = 128 };
    const pp_mpi_array *const keys = &s->callers.arrays[0], *const values = keys + 1;
    const size_t bytes = (size_t)(keys->n + slice) * (keys->item_size + values->item_size);
    return bytes + bytes / 8 + (size_t)call->policy.threads * BYTES_PER_THREAD +
           (size_t)call->group->size * BYTES_PER_RANK;
}

static void sort_in_place(pp_mpi_call *call, const sort *s)
{
    const int64_t slice = pp_mpi_merge_slice(call, s->callers.arrays[0].n);
    pp_mpi_arena arena;
    pp_mpi_items received;
    pp_mpi_open_arena(call, &arena, most_scratch(call, s, slice));
    if (pp_mpi_agree(call) && sort_and_exchange(call, s, &s->callers, &received)) {
        if (slice) {
            pp_mpi_merge(call, s->order, &s->callers, &received, slice);
        } else {
            copy_items(call, &s->callers, &received);
            give_back_items(call, &received);
            PP_MPI_LOCALLY(call, sort_items(&call->policy, s, &s->callers));
        }
    }
    pp_mpi_close_arena(call, &arena);
}

static void locate_items(pp_mpi_call *call, sort *s)
{
    pp_mpi_array *const keys = &s->callers.arrays[0], *const values = &s->callers.arrays[1];
    *keys = pp_mpi_locate(call, "keys", keys->data, keys->n, pp_type_size(s->order.key_type));
    *values = pp_mpi_locate(call, "values", values->data, values->n, values->item_size);
    pp_mpi_choose_backend(call, keys, values);
    pp_mpi_admit(call, keys);
    pp_mpi_admit(call, values);
}

static parprim_status check_and_sort(const parprim_policy *policy, MPI_Comm comm, sort *s)
{
    pp_mpi_call call;
    const parprim_status status =
        pp_mpi_begin(&call, s->callers.count == 1 ? PP_MPI_SORT : PP_MPI_SORT_BY_KEY, policy, comm);
    if (status != PARPRIM_OK)
        return status;
    PP_MPI_LOCALLY(&call, sort_items(&call.checking, s, &s->callers));
    if (!pp_mpi_has_failed(&call))
        locate_items(&call, s);
    /* A rank that is alone has no other's failure to fear. */
    if (call.group->size == 1)
        PP_MPI_LOCALLY(&call, sort_items(&call.policy, s, &s->callers));

    call.notice.n = s->callers.arrays[0].n;
    call.notice.in_type = (uint8_t)s->order.key_type;
    call.notice.value_size = s->callers.arrays[1].item_size;
    call.notice.flags = (uint16_t)s->order.flags;
    if (pp_mpi_meet(&call) && call.group->size > 1)
        (call.any_uses_device ? sort_in_scratch : sort_in_place)(&call, s);
    return pp_mpi_end(&call);
}

parprim_status parprim_mpi_sort_raw(const parprim_policy *policy, MPI_Comm comm,
                                    parprim_type key_type, void *keys, int64_t n, uint32_t flags)
{
    sort s = {{key_type, flags}, {1, {{.data = keys, .n = n}}}};
    return check_and_sort(policy, comm, &s);
}

parprim_status parprim_mpi_sort_by_key_raw(const parprim_policy *policy, MPI_Comm comm,
                                           parprim_type key_type, void *keys, size_t value_size,
                                           void *values, int64_t n, uint32_t flags)
{
    sort s = {{key_type, flags},
              {2, {{.data = keys, .n = n}, {.data = values, .n = n, .item_size = value_size}}}};
    return check_and_sort(policy, comm, &s);
}
