/* Chooses the backend of a call. */
#ifndef PP_SELECT_H
#define PP_SELECT_H

#include "core/runtime/locate.h"

/* Locates the operands, sets job->backend, and enters the device if the call involves it. */
parprim_status pp_select_backend(pp_job *job);

/* The same choice, for a job that will not run. So it does not wait for the device. */
parprim_status pp_predict_backend(pp_job *job);

/* Locates an array that is no operand, and gives it its say in pp_select_backend. */
parprim_status pp_note_array(pp_job *job, pp_operand *array);

/* Opens and, if it is a device, enters a backend. Sets job->backend. */
parprim_status pp_use_backend(pp_job *job, parprim_backend id);

/* The services of the device whose driver this process has loaded, or null. Starts nothing. */
const pp_device *pp_loaded_device(void);

/* Whether no device knows this memory, so that the CPU may use it without a wait. */
bool pp_is_pageable(const void *start, size_t bytes);

/* Enters that device to wait, copy or free, which works even where it cannot compute. */
parprim_status pp_enter_loaded_device(pp_job *job);

/* Uses the first device backend that can run here. It is no failure if there is none, but it is if
 * one only lacks memory. */
parprim_status pp_try_accelerator(pp_job *job);

#endif
