/* How a public function describes its arguments, between pp_begin and pp_run.
 *
 * The job keeps the first refusal, which names the argument, its value and the remedy, and pp_run
 * returns it. So a description has no error paths, but must bear any values. These functions are
 * inline because they are much of the time of a small call.
 */
#ifndef PP_DESCRIBE_H
#define PP_DESCRIBE_H

#include <inttypes.h>
#include <string.h>

#include "core/runtime/report.h"

/* ---- Numbers ---- */

/* Returns the base of the call's offsets and indices. */
static inline int32_t pp_arg_flags(pp_job *job, uint32_t flags, uint32_t allowed)
{
    const bool descending = allowed & PARPRIM_DESCENDING, one_based = allowed & PARPRIM_ONE_BASED;
    if (flags & ~allowed)
        pp_refuse(job, PARPRIM_ERR_ARGUMENT, "flags is %#x; this call takes only %s%s%s%s", flags,
                  descending ? "PARPRIM_DESCENDING" : "", descending && one_based ? " and " : "",
                  one_based ? "PARPRIM_ONE_BASED" : "",
                  allowed & PARPRIM_SKIP_OUTSIDE ? " and PARPRIM_SKIP_OUTSIDE" : "");
    return (flags & PARPRIM_ONE_BASED) != 0;
}

static inline void pp_arg_length(pp_job *job, const char *name, int64_t n)
{
    if (n < 0)
        pp_refuse(job, PARPRIM_ERR_ARGUMENT, "%s is %" PRId64 "; it must not be negative", name, n);
}

/* Returns the number of offsets that n segments have. */
static inline int64_t pp_arg_segment_count(pp_job *job, const char *name, int64_t n)
{
    pp_arg_length(job, name, n);
    if (n < INT64_MAX)
        return n + 1;
    pp_refuse(job, PARPRIM_ERR_ARGUMENT,
              "%s is %" PRId64 ", and the size of its offsets overflows; pass the real count", name,
              n);
    return 0;
}

static inline void pp_arg_value_size(pp_job *job, size_t value_size)
{
    if (!value_size)
        pp_refuse(job, PARPRIM_ERR_ARGUMENT, "value_size is 0; a value has at least 1 byte");
}

/* ---- Types. Each function returns the size of an item, or 0 once the job has been refused. ----
 */

static inline size_t pp_arg_key_type(pp_job *job, const char *name, parprim_type type)
{
    if (type < PARPRIM_I8 || type > PARPRIM_BF16)
        pp_refuse(job, PARPRIM_ERR_ARGUMENT, "%s is %d; use a type from PARPRIM_I8 to PARPRIM_BF16",
                  name, type);
    return job->status ? 0 : pp_type_size(type);
}

static inline size_t pp_arg_type(pp_job *job, const char *name, parprim_type type)
{
    if (pp_is_half(type))
        pp_refuse(job, PARPRIM_ERR_ARGUMENT,
                  "%s is %s, which serves only for keys and has no arithmetic; convert to F32",
                  name, pp_type_name(type));
    else if (type < PARPRIM_I8 || type > PARPRIM_F64)
        pp_refuse(job, PARPRIM_ERR_ARGUMENT, "%s is %d; use a type from PARPRIM_I8 to PARPRIM_F64",
                  name, type);
    return job->status ? 0 : pp_type_size(type);
}

static inline size_t pp_arg_index_type(pp_job *job, const char *name, parprim_type type)
{
    const size_t size = pp_arg_key_type(job, name, type);
    if (size && !pp_is_index_type(type))
        pp_refuse(job, PARPRIM_ERR_ARGUMENT, "%s is %s; use I32, U32, I64 or U64", name,
                  pp_type_name(type));
    return job->status ? 0 : size;
}

/* For a type that must hold n + extra, where n is the argument of this name. */
static inline size_t pp_arg_type_for(pp_job *job, const char *type_name, parprim_type type,
                                     const char *name, int64_t n, int32_t extra)
{
    const size_t size = pp_arg_index_type(job, type_name, type);
    if (size && n && (uint64_t)n + (uint64_t)(int64_t)extra > pp_integer_max(type))
        pp_refuse(job, PARPRIM_ERR_OVERFLOW,
                  "%s is %" PRId64 ", too many for %s %s; use I64 or U64", name, n, type_name,
                  pp_type_name(type));
    return job->status ? 0 : size;
}

static inline size_t pp_arg_index_type_for(pp_job *job, parprim_type type, const char *name,
                                           int64_t n, int32_t extra)
{
    return pp_arg_type_for(job, "index_type", type, name, n, extra);
}

/* The flags and lengths of a call that follows indices. `limit_name` is that of their limit. */
static inline void pp_arg_index_range(pp_job *job, pp_index_array *index, const char *limit_name,
                                      uint32_t flags)
{
    index->base = pp_arg_flags(job, flags, PARPRIM_ONE_BASED | PARPRIM_SKIP_OUTSIDE);
    index->skips_outside = flags & PARPRIM_SKIP_OUTSIDE;
    pp_arg_length(job, "n", index->n);
    pp_arg_length(job, limit_name, index->limit);
}

/* ---- Operands ---- */

/* `field` is the address of a pointer in the slot's arguments. It holds the caller's pointer now,
 * and one that the backend can reach when the slot runs. */
static inline void pp_arg_array(pp_job *job, const char *name, void *field, int64_t count,
                                size_t item_size, unsigned use)
{
    if (job->operand_count == PP_MAX_OPERANDS) {
        pp_refuse(job, PARPRIM_ERR_ARGUMENT, "%s is one array too many; a call takes at most %d",
                  name, PP_MAX_OPERANDS);
        return;
    }
    void *user;
    memcpy(&user, field, sizeof(user));
    job->operands[job->operand_count++] = (pp_operand){
        name,          user, user, count, item_size, use, .place = {PARPRIM_MEM_HOST, -1, 0},
        .field = field};
    job->has_maps |= pp_is_map(user);
    if (count > job->most_items)
        job->most_items = count;
}

/* A value that may be null if the call has no items. */
static inline void pp_arg_scalar(pp_job *job, const char *name, pp_scalar *scalar, int64_t n,
                                 size_t size, unsigned use)
{
    scalar->on_host = true;
    pp_arg_array(job, name, &scalar->value, n > 0, size, PP_READ | PP_SINGLE | PP_SCALAR | use);
}

/* If the call has no work, the first item of the latest operand gets this value. */
static inline void pp_when_empty(pp_job *job, uint64_t value)
{
    job->empty_result = &job->operands[job->operand_count - 1];
    job->empty_value = value;
}

static inline void pp_arg_segments(pp_job *job, pp_segments *segments)
{
    const size_t size = pp_arg_index_type(job, "offset_type", segments->type);
    const int64_t count = pp_arg_segment_count(job, "n_segments", segments->count);
    pp_arg_array(job, "offsets", &segments->offsets, segments->count ? count : 0, size, PP_READ);
    job->segments = segments;
}

/* The count that a call returns, which is at most n. */
static inline void pp_arg_count(pp_job *job, pp_counted *counted, int64_t n)
{
    pp_arg_array(job, "count", &counted->count, 1, sizeof(int64_t), PP_WRITE | PP_SINGLE);
    pp_when_empty(job, 0);
    counted->room = n;
    job->counted = counted;
}

/* An output with that many items. The caller need only own the first until the count is known. */
static inline void pp_arg_counted(pp_job *job, const char *name, void *field, size_t item_size,
                                  unsigned use)
{
    pp_arg_array(job, name, field, job->counted->room > 0, item_size,
                 PP_WRITE | PP_COUNTED | PP_MAY_REPLACE | use);
}

#endif
