/* One public call, on its way through the core:
 *
 *     pp_begin        reads the policy
 *     pp_add_operand  checks each array
 *     pp_prepare      chooses a backend and stages what it cannot reach
 *     (a vtable slot)
 *     pp_finish       waits, copies results back and returns the scratch
 *
 * Nothing is held before pp_prepare. After it, pp_finish must run whatever the status.
 */
#ifndef PP_JOB_H
#define PP_JOB_H

#include "core/backend.h"

enum {
    PP_READ = 1 << 0,
    PP_WRITE = 1 << 1,
    PP_SINGLE = 1 << 2,     /* one value: exempt from NO_STAGING, and no reason to move the work */
    PP_SEGMENTED = 1 << 3,  /* only the items inside the job's segments are touched */
    PP_MAY_ALIAS = 1 << 4,  /* an output that may start where the first operand does */
    PP_COPY_FIRST = 1 << 5, /* an input that the backend would overwrite before reading it */
    PP_OPAQUE = 1 << 6,     /* needs no alignment */
    PP_REVISITED = 1 << 7,  /* passed over often enough that a device wants it in its own memory */
    PP_UNSTAGED = 1 << 8,   /* taken in any kind of memory */
};

typedef struct pp_operand {
    const char *name;
    void *user; /* the caller's pointer */
    void *data; /* the backend's, after pp_prepare */
    int64_t count;
    size_t item_size;
    unsigned use;
    pp_place place;
    bool staged;
} pp_operand;

typedef struct pp_block {
    void *memory;
    size_t bytes;
    parprim_memory kind;
} pp_block;

enum { PP_MAX_OPERANDS = 3, PP_MAX_BLOCKS = 8 };

typedef struct pp_job {
    pp_call call; /* first, so that a service can find the job */
    parprim_backend choice;
    uint32_t policy_flags;
    const parprim_allocator *allocator;
    bool quiet; /* a failure is expected, and leaves no message */

    const pp_backend *backend;     /* does the work */
    const pp_backend *accelerator; /* the device backend, if this call has entered it */

    pp_operand operands[PP_MAX_OPERANDS];
    int operand_count;
    int64_t most_items;        /* in any operand */
    const pp_operand *offsets; /* null unless the call is segmented */
    pp_segments segments;
    int64_t first_item, end_item; /* of the segments, once staging has needed them */

    pp_block blocks[PP_MAX_BLOCKS];
    int block_count;
} pp_job;

parprim_status pp_begin(pp_job *job, const char *function, const parprim_policy *policy);

parprim_status pp_prepare(pp_job *job);

/* Writes an operand's first item, for results that need no backend. */
parprim_status pp_store_first(pp_job *job, const pp_operand *operand, uint64_t value);

parprim_status pp_finish(pp_job *job, parprim_status status);

static inline size_t pp_operand_bytes(const pp_operand *operand)
{
    return (size_t)operand->count * operand->item_size;
}

#endif
