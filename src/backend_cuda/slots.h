// The functions that fill the vtables, apart from those of driver.h and session.h.
#pragma once

#include "core/backend.h"

namespace pp
{

pp_place locate_captured(void *stream, const void *ptr);
void prefetch(pp_call *call, const void *ptr, size_t bytes);
void *allocate(pp_call *call, parprim_memory kind, size_t bytes);
parprim_status release(pp_call *call, parprim_memory kind, void *ptr);
void *take_scratch(pp_call *call, size_t bytes);
void return_scratch(pp_call *call, void *ptr);
parprim_status trim(pp_call *call);
parprim_status store(pp_call *call, void *dst, uint64_t value, size_t size);
parprim_status copy(pp_call *call, void *dst, const void *src, size_t bytes);

parprim_status reduce(pp_call *call, const pp_fold_args *args);
parprim_status scan(pp_call *call, const pp_fold_args *args);
parprim_status counts_to_offsets(pp_call *call, const pp_offsets_args *args);
parprim_status segmented_reduce(pp_call *call, const pp_fold_args *args);
parprim_status segmented_scan(pp_call *call, const pp_fold_args *args);

// Flat or segmented: a flat sort has no offsets.
parprim_status sort(pp_call *call, const pp_sort_args *args);
parprim_status argsort(pp_call *call, const pp_argsort_args *args);

parprim_status survey_columns(pp_call *call, const pp_column *columns, int count, int64_t n,
                              pp_column_range *ranges);
parprim_status pack_numbers(pp_call *call, const pp_round *round, const pp_field *fields, int count,
                            bool continues);
parprim_status pack_strings(pp_call *call, const pp_round *round, const pp_column *column,
                            const pp_column_range *range);
parprim_status count_ties(pp_call *call, const pp_round *round, pp_tie_count *count);
parprim_status collect_ties(pp_call *call, const pp_round *round, const pp_ties *next,
                            pp_tie_count found);
parprim_status place_rows(pp_call *call, const pp_ties *ties, void *order, size_t item_size,
                          int32_t base);

parprim_status fill(pp_call *call, const pp_fill_args *args);
parprim_status sequence(pp_call *call, const pp_sequence_args *args);
parprim_status move(pp_call *call, const pp_move_args *args);
parprim_status copy_if(pp_call *call, const pp_copy_if_args *args);
parprim_status reduce_by_key(pp_call *call, const pp_runs_args *args);
parprim_status search(pp_call *call, const pp_search_args *args);
parprim_status find_extreme(pp_call *call, const pp_extreme_args *args);

} // namespace pp
