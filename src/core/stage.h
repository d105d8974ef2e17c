/* Copies operands to where the backend can reach them, and results back. */
#ifndef PP_STAGE_H
#define PP_STAGE_H

#include "core/job.h"

/* Sets each operand's `data`, and decides whether the call can stay asynchronous. */
parprim_status pp_stage_in(pp_job *job);

/* Once the backend's work has ended well: copies staged results back, and waits for them. */
parprim_status pp_stage_out(pp_job *job);

#endif
