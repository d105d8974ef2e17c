/* Slots that are written once for both CPU backends. Each is a few passes over independent parts of
 * an array, and is told how the backend runs such a pass. */
#ifndef PP_SHARE_H
#define PP_SHARE_H

#include "core/backend.h"

enum {
    /* Enough for a large node, and few enough to keep a result for each on the stack. */
    PP_MAX_PARTS = 512,
    /* Bytes, read or written in order, that keep a thread busy for several times what it costs to
     * wake it. */
    PP_PASS_GRAIN = 256 << 10,
};

typedef struct pp_part {
    int number;
    int64_t begin, end;
} pp_part;

/* Runs in the default float mode, on a part that is not empty. */
typedef void pp_part_task(void *job, pp_part part);

/* Cuts n items into parts of about `grain` or more, runs the task on each, and returns how many
 * there were. Within a call, the same n and grain give the same parts. */
typedef int pp_share(const pp_call *call, int64_t n, int64_t grain, pp_part_task *task, void *job);

/* As one part, on the calling thread. */
pp_share pp_run_alone;

parprim_status pp_cpu_fill(pp_share *share, pp_call *call, const pp_fill_args *args);
parprim_status pp_cpu_sequence(pp_share *share, pp_call *call, const pp_sequence_args *args);
parprim_status pp_cpu_move(pp_share *share, pp_call *call, const pp_move_args *args);
parprim_status pp_cpu_search(pp_share *share, pp_call *call, const pp_search_args *args);
parprim_status pp_cpu_find_extreme(pp_share *share, pp_call *call, const pp_extreme_args *args);

parprim_status pp_cpu_survey(pp_share *share, pp_call *call, const pp_column *columns, int count,
                             int64_t n, pp_column_range *ranges);
parprim_status pp_cpu_pack_numbers(pp_share *share, pp_call *call, const pp_round *round,
                                   const pp_field *fields, int count, bool continues);
parprim_status pp_cpu_pack_strings(pp_share *share, pp_call *call, const pp_round *round,
                                   const pp_column *column, const pp_column_range *range);
parprim_status pp_cpu_count_ties(pp_share *share, pp_call *call, const pp_round *round,
                                 pp_tie_count *count);
parprim_status pp_cpu_collect_ties(pp_share *share, pp_call *call, const pp_round *round,
                                   const pp_ties *next, pp_tie_count found);
parprim_status pp_cpu_place_rows(pp_share *share, pp_call *call, const pp_ties *ties, void *order,
                                 size_t item_size, int32_t base);

#endif
