/* Checks on a job's operands, which no backend then has to repeat. */
#ifndef PP_CHECK_H
#define PP_CHECK_H

#include "core/runtime/job.h"

/* Checks every pointer and overlap, finds the inputs that must be copied before an output replaces
 * them, and cuts the room of counted outputs to what lies before another operand. */
parprim_status pp_check_operands(pp_job *job);

/* The same checks one at a time, for arrays that are not among the job's operands. */
parprim_status pp_check_pointer(const pp_job *job, const pp_operand *operand);
parprim_status pp_check_overlap(pp_job *job, pp_operand *earlier, const pp_operand *operand);

/* For an array that a list names, such as a column's buffer. It cannot be a map, and is checked
 * against each of the job's operands. */
parprim_status pp_check_listed_array(pp_job *job, const pp_operand *array);

/* For a list that the core reads itself, and so never stages. */
parprim_status pp_check_host_list(const pp_job *job, const pp_operand *list);

static inline bool pp_bytes_overlap(const void *a, size_t a_bytes, const void *b, size_t b_bytes)
{
    return (uintptr_t)a < (uintptr_t)b + b_bytes && (uintptr_t)b < (uintptr_t)a + a_bytes;
}

bool pp_overlap(const pp_operand *a, const pp_operand *b);

#endif
