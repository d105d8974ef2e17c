/* The fake device's queue. A task holds a copy of its arguments, as a kernel's launch does. */
#ifndef TESTS_FAKE_QUEUE_H
#define TESTS_FAKE_QUEUE_H

#include "fake_device.h"

/* What any of the column kernels takes. */
typedef struct column_task {
    pp_round round;
    pp_ties ties;
    pp_tie_count found;
    pp_column batch[PP_COLUMN_BATCH];
    pp_field fields[PP_COLUMN_BATCH];
    pp_column_range range;
    int count;
    bool continues;
    int64_t n;
    void *out;
    size_t item_size;
    int32_t base;
} column_task;

typedef struct task {
    enum {
        COPY,
        STORE,
        RELEASE,
        REDUCE,
        SCAN,
        COUNTS_TO_OFFSETS,
        SORT,
        ARGSORT,
        SEGMENTED_SORT,
        SEGMENTED_REDUCE,
        SEGMENTED_SCAN,
        FILL,
        SEQUENCE,
        MOVE,
        COPY_IF,
        REDUCE_BY_KEY,
        SEARCH,
        FIND_EXTREME,
        SURVEY,
        PACK_NUMBERS,
        PACK_STRINGS,
        COUNT_TIES,
        COLLECT_TIES,
        PLACE_ROWS,
    } kind;
    union {
        struct {
            void *dst;
            const void *src;
            size_t bytes;
            uint64_t value;
        };
        pp_fold_args fold;
        pp_offsets_args offsets;
        pp_sort_args sort;
        pp_argsort_args argsort;
        pp_fill_args fill;
        pp_sequence_args sequence;
        pp_move_args move;
        pp_copy_if_args copy_if;
        pp_runs_args runs;
        pp_search_args search;
        pp_extreme_args extreme;
        column_task columns;
    };
    void *owned; /* a copy of a value that was given on the host */
    pp_call call;
} task;

parprim_status fake_enqueue(const pp_call *call, task t);

/* Runs the tasks of the call's stream, and reports a fault of blocking or of asynchronous calls. */
parprim_status fake_drain(pp_call *call, bool async);

#endif
