/* Checks on pointers and overlaps. */
#include "core/runtime/check.h"

#include <inttypes.h>

#include "core/map.h"
#include "core/runtime/locate.h"
#include "core/runtime/report.h"
#include "core/runtime/select.h"

inline parprim_status pp_check_pointer(const pp_job *job, const pp_operand *operand)
{
    const uintptr_t address = (uintptr_t)operand->user;
    size_t bytes;
    if (__builtin_mul_overflow(operand->count, operand->item_size, &bytes) || bytes > PTRDIFF_MAX ||
        bytes > UINTPTR_MAX - address)
        return pp_fail(&job->call, PARPRIM_ERR_ARGUMENT,
                       "%s has %" PRId64 " items of %zu bytes, a size that overflows; pass the "
                       "real count",
                       operand->name, operand->count, operand->item_size);
    if (bytes && !address)
        return pp_fail(&job->call, PARPRIM_ERR_ARGUMENT,
                       "%s is null; pass memory for %" PRId64 " item%s", operand->name,
                       operand->count, operand->count == 1 ? "" : "s");
    if (bytes && !(operand->use & PP_OPAQUE) && (address & (operand->item_size - 1)))
        return pp_fail(&job->call, PARPRIM_ERR_ARGUMENT,
                       "%s is %p; it must be aligned to its element, %zu bytes", operand->name,
                       operand->user, operand->item_size);
    return PARPRIM_OK;
}

inline bool pp_overlap(const pp_operand *a, const pp_operand *b)
{
    return a->count && b->count &&
           pp_bytes_overlap(a->user, pp_operand_bytes(a), b->user, pp_operand_bytes(b));
}

parprim_status pp_check_overlap(pp_job *job, pp_operand *earlier, const pp_operand *operand)
{
    if (!((earlier->use | operand->use) & PP_WRITE) || !pp_overlap(earlier, operand))
        return PARPRIM_OK;

    const bool may_alias = (operand->use & PP_MAY_ALIAS) && earlier == job->operands;
    const bool may_replace =
        (operand->use & PP_MAY_REPLACE) && !(earlier->use & (PP_WRITE | PP_SINGLE));
    const bool may_share = may_alias || may_replace;
    if (!may_share || earlier->user != operand->user || earlier->item_size != operand->item_size)
        return pp_fail(&job->call, PARPRIM_ERR_ARGUMENT,
                       "%s (%p) overlaps %s (%p); keep them apart%s", operand->name, operand->user,
                       earlier->name, earlier->user,
                       may_share ? ", or pass one pointer for both with elements of one size" : "");
    if (may_replace) {
        earlier->use |= PP_COPY_FIRST;
        job->copies_first = true;
    }
    return PARPRIM_OK;
}

/* How many items, up to `most`, an output can hold before it meets another operand. An input that
 * is cheap to copy, or that lies in an array being replaced, steps aside instead. */
static size_t room_before(pp_job *job, const pp_operand *output, pp_operand *other, size_t most,
                          bool in_place)
{
    const uintptr_t start = (uintptr_t)output->user, limit = (uintptr_t)other->user;
    if (limit <= start || (limit - start) / output->item_size >= most)
        return most;
    if ((other->use & PP_WRITE) || !(in_place || (other->use & PP_SINGLE)))
        return (limit - start) / output->item_size;
    other->use |= PP_COPY_FIRST;
    job->copies_first = true;
    return most;
}

static int64_t find_room(pp_job *job, int64_t most)
{
    pp_operand *const end = job->operands + job->operand_count;
    const bool in_place = job->copies_first;
    size_t room = (size_t)most;
    for (const pp_operand *output = job->operands; output < end; output++)
        for (pp_operand *other = job->operands; other < end && (output->use & PP_COUNTED); other++)
            room = room_before(job, output, other, room, in_place);
    for (pp_operand *output = job->operands; output < end; output++)
        if (output->use & PP_COUNTED)
            output->count = (int64_t)room;
    return (int64_t)room;
}

/* Out of line, so that a call with one operand does not pay for these loops' registers. */
__attribute__((noinline)) static parprim_status check_several(pp_job *job)
{
    const pp_operand *const end = job->operands + job->operand_count;
    for (const pp_operand *operand = job->operands; operand < end; operand++) {
        PP_TRY(pp_check_pointer(job, operand));
        for (pp_operand *earlier = job->operands; earlier < operand; earlier++)
            PP_TRY(pp_check_overlap(job, earlier, operand));
    }
    if (job->counted)
        job->counted->room = find_room(job, job->counted->room);
    return PARPRIM_OK;
}

parprim_status pp_check_operands(pp_job *job)
{
    return job->operand_count == 1 ? pp_check_pointer(job, job->operands) : check_several(job);
}

static parprim_status check_not_map(const pp_job *job, const pp_operand *array)
{
    if (pp_is_map(array->user))
        return pp_fail(&job->call, PARPRIM_ERR_ARGUMENT, "%s is a map; it must be an array here",
                       array->name);
    return PARPRIM_OK;
}

parprim_status pp_check_listed_array(pp_job *job, const pp_operand *array)
{
    PP_TRY(check_not_map(job, array));
    PP_TRY(pp_check_pointer(job, array));
    for (int i = 0; i < job->operand_count; i++)
        PP_TRY(pp_check_overlap(job, &job->operands[i], array));
    return PARPRIM_OK;
}

parprim_status pp_check_host_list(const pp_job *job, const pp_operand *list)
{
    PP_TRY(check_not_map(job, list));
    PP_TRY(pp_check_pointer(job, list));
    if (list->count && pp_place_of(pp_loaded_device(), list->user).kind == PARPRIM_MEM_DEVICE)
        return pp_fail(&job->call, PARPRIM_ERR_ARGUMENT,
                       "%s (%p) is in device memory; keep it on the host, wherever the data are",
                       list->name, list->user);
    return PARPRIM_OK;
}
