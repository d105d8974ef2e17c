/* Where an operand lies, judged over all its bytes. Nothing here starts a device. */
#ifndef PP_LOCATE_H
#define PP_LOCATE_H

#include "core/runtime/job.h"

/* Pageable memory has no pieces to follow, so only its two ends are asked about. In a shorter array
 * the second question would show in the time of the call. */
enum { PP_BOTH_ENDS_FROM_BYTES = 256 << 10 };

/* Sets the place of an operand that is not empty. Fails if no backend could use it as the call
 * would: it runs past its allocation, or lacks the access that is needed. */
parprim_status pp_locate(pp_job *job, const pp_device *device, pp_operand *operand);

/* The place of one byte. `device` may be null. */
static inline pp_place pp_place_of(const pp_device *device, const void *ptr)
{
    size_t extent;
    return device ? device->locate(ptr, &extent) : (pp_place){PARPRIM_MEM_HOST, -1, 0};
}

/* Whether the device is denied what the call does with the operand. */
static inline bool pp_is_denied(const pp_operand *operand)
{
    return operand->place.denied & (operand->use & PP_WRITE ? PP_NO_ACCESS : PP_NO_READ);
}

#endif
