/* What the serial backend's vtable holds, for the OpenMP backend to start from. */
#ifndef PP_SERIAL_H
#define PP_SERIAL_H

#include "backend_serial/columns/kernels.h"
#include "backend_serial/common/slots.h"

#define PP_SERIAL_SLOT_(slot, args_type) .slot = pp_serial_##slot,
#define PP_SERIAL_VTABLE                                                                           \
    PP_EACH_SLOT(PP_SERIAL_SLOT_).check = pp_check_isa, .at_once = &pp_serial_at_once,             \
    .columns = PP_CPU_COLUMN_KERNELS

/* Runs the task on one part, on the calling thread. */
pp_parallel_for pp_serial_for;

#endif
