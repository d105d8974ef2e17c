/* The histogram of both CPU backends, whose method depends on the number of threads. */
#ifndef PP_HISTOGRAM_H
#define PP_HISTOGRAM_H

#include "core/backend.h"

/* The workers are for grains of PP_EXACT_GRAIN. */
parprim_status pp_histogram(pp_call *call, const pp_histogram_args *args, int workers);

#endif
