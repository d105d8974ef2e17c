/* The slots that the OpenMP backend replaces. Each divides the work and runs the serial kernels on
 * the parts, or hands the whole call to the serial backend if there is too little of it. */
#ifndef PP_OMP_SLOTS_H
#define PP_OMP_SLOTS_H

#include "core/backend.h"

parprim_status pp_omp_reduce(pp_call *call, const pp_fold_args *args);
parprim_status pp_omp_scan(pp_call *call, const pp_fold_args *args);
parprim_status pp_omp_segmented_reduce(pp_call *call, const pp_fold_args *args);
parprim_status pp_omp_segmented_scan(pp_call *call, const pp_fold_args *args);
parprim_status pp_omp_sort(pp_call *call, const pp_sort_args *args);
parprim_status pp_omp_argsort(pp_call *call, const pp_argsort_args *args);
parprim_status pp_omp_segmented_sort(pp_call *call, const pp_sort_args *args);
parprim_status pp_omp_partial_sort(pp_call *call, const pp_partial_sort_args *args);
parprim_status pp_omp_nth_elements(pp_call *call, const pp_nth_args *args);
parprim_status pp_omp_copy_if(pp_call *call, const pp_copy_if_args *args);
parprim_status pp_omp_reduce_by_key(pp_call *call, const pp_runs_args *args);

#endif
