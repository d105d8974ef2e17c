/* An array may be made of several pieces, each with rights of its own: a program may pin only a
 * part of it, or map it block by block. One access beyond those rights would end the program's
 * whole CUDA context, so every piece is looked at. */
#include "core/runtime/locate.h"

#include "core/runtime/report.h"

static pp_place locate_piece(const pp_job *job, const pp_device *device, const char *ptr,
                             size_t *extent)
{
    const pp_place place = device->locate(ptr, extent);
    if (place.kind == PARPRIM_MEM_HOST && (job->policy_flags & PARPRIM_ASYNC) && job->call.stream)
        return device->locate_captured(job->call.stream, ptr, extent);
    return place;
}

/* Adds the later pieces to the operand's place, and returns how many bytes all of them hold. What
 * follows a counted output may be another array, so that ends where the place changes. */
static size_t follow_pieces(pp_job *job, const pp_device *device, pp_operand *operand,
                            size_t length)
{
    pp_place *const place = &operand->place;
    for (size_t extent; length < pp_operand_bytes(operand); length += extent) {
        job->call.has_pieces = true;
        const pp_place next = locate_piece(job, device, (char *)operand->user + length, &extent);
        const bool differs = next.kind != place->kind || next.denied != place->denied;
        if (next.kind == PARPRIM_MEM_HOST || (differs && (operand->use & PP_COUNTED)))
            break;
        if (next.kind == PARPRIM_MEM_DEVICE && place->kind != PARPRIM_MEM_DEVICE)
            *place = (pp_place){next.kind, next.device, place->denied};
        place->denied |= next.denied;
    }
    return length;
}

/* For an operand of which the device knows only the first `length` bytes. */
static parprim_status end_early(pp_job *job, pp_operand *operand, size_t length)
{
    const bool pinned = operand->place.kind == PARPRIM_MEM_PINNED;
    const bool must_stay = job->backend && job->backend->device &&
                           (job->policy_flags & (PARPRIM_ASYNC | PARPRIM_NO_STAGING));
    const int64_t items = (int64_t)(length / operand->item_size);
    if ((operand->use & PP_COUNTED) && items && (!pinned || must_stay)) {
        /* The caller owes only as many items as are written, and more than these are a fault. */
        if (items < job->counted->room)
            job->counted->room = items;
    } else if (pinned) {
        operand->place.denied = PP_NO_ACCESS;
    } else if (!(operand->use & (PP_SEGMENTED | PP_INDEXED))) {
        return pp_fail(&job->call, PARPRIM_ERR_ARGUMENT,
                       "%s (%p) has %zu bytes, and its %s memory ends after %zu; pass the real "
                       "count",
                       operand->name, operand->user, pp_operand_bytes(operand),
                       pp_memory_name(operand->place.kind), length);
    }
    return PARPRIM_OK;
}

parprim_status pp_locate(pp_job *job, const pp_device *device, pp_operand *operand)
{
    const char *const start = operand->user;
    const size_t bytes = pp_operand_bytes(operand);
    size_t length;
    operand->place = locate_piece(job, device, start, &length);
    if (operand->place.kind == PARPRIM_MEM_HOST) {
        if (bytes >= PP_BOTH_ENDS_FROM_BYTES && !(operand->use & PP_COUNTED) &&
            pp_place_of(device, start + bytes - 1).kind == PARPRIM_MEM_PINNED)
            operand->place = (pp_place){PARPRIM_MEM_PINNED, -1, PP_NO_ACCESS};
        return PARPRIM_OK;
    }

    length = follow_pieces(job, device, operand, length);
    if (length < bytes)
        PP_TRY(end_early(job, operand, length));
    if (!pp_is_denied(operand))
        return PARPRIM_OK;
    job->call.has_pieces = true;
    if (operand->place.kind != PARPRIM_MEM_DEVICE)
        return PARPRIM_OK;
    return pp_fail(
        &job->call, PARPRIM_ERR_ARGUMENT,
        "%s (%p) is in device memory that is mapped %s; grant its GPU access to all of it",
        operand->name, operand->user,
        operand->place.denied & PP_NO_READ ? "without access" : "read-only");
}
