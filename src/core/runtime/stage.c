/* Staging. Of a segmented array only the items inside the segments travel, since the rest may be
 * another thread's. */
#include "core/runtime/stage.h"

#include <string.h>

#include "core/runtime/locate.h"
#include "core/runtime/report.h"
#include "core/runtime/scratch.h"

/* A staged item has the address modulo this that it would have in an aligned array. */
enum { VECTOR_ALIGNMENT = 256 };

typedef struct byte_range {
    size_t start, size;
} byte_range;

static bool is_reachable(const pp_job *job, const pp_operand *operand)
{
    if (!operand->count || (operand->use & PP_UNSTAGED))
        return true;
    if (!job->backend->device)
        return operand->place.kind != PARPRIM_MEM_DEVICE;
    if (operand->place.kind == PARPRIM_MEM_DEVICE)
        return operand->place.device == job->call.device;
    return operand->place.kind != PARPRIM_MEM_HOST;
}

/* Each pass over pinned memory would cross the bus again. */
static bool is_worth_staging(const pp_job *job, const pp_operand *operand)
{
    return job->backend->device && operand->place.kind == PARPRIM_MEM_PINNED &&
           (operand->use & PP_REVISITED) &&
           !(job->policy_flags & (PARPRIM_ASYNC | PARPRIM_NO_STAGING));
}

/* The source of a copy is its first operand. */
static bool is_written_from_host(const pp_job *job, const pp_operand *operand)
{
    return (operand->use & PP_WRITE) &&
           (operand->use & PP_UNSTAGED ? job->operands[0].place.kind != PARPRIM_MEM_DEVICE
                                       : !job->backend->device);
}

static parprim_status check_rights(pp_job *job, pp_operand *operand)
{
    if ((operand->place.denied & PP_NO_UPLOAD) && is_written_from_host(job, operand))
        return pp_fail(&job->call, PARPRIM_ERR_ARGUMENT,
                       "%s (%p) is in host memory that is mapped read-only for the CPU; write it "
                       "with a GPU, or grant the CPU access",
                       operand->name, operand->user);
    /* Only now that the device is entered can it tell its rights to pinned memory. Where they fall
     * short, the memory is as good as pageable. */
    if (!job->backend->device || operand->place.kind != PARPRIM_MEM_PINNED)
        return PARPRIM_OK;
    PP_TRY(pp_locate(job, job->backend->device, operand));
    if (pp_is_denied(operand))
        operand->place.kind = PARPRIM_MEM_HOST;
    return PARPRIM_OK;
}

parprim_status pp_plan_staging(pp_job *job, pp_operand *operand)
{
    PP_TRY(check_rights(job, operand));
    const bool reachable = is_reachable(job, operand), single = operand->use & PP_SINGLE;
    const bool pageable = operand->count && operand->place.kind == PARPRIM_MEM_HOST;
    if (!reachable && !single && (job->policy_flags & PARPRIM_NO_STAGING))
        return pp_fail(&job->call, PARPRIM_ERR_UNSUPPORTED,
                       "%s (%p) is in %s memory that this backend cannot reach, and the policy has "
                       "PARPRIM_NO_STAGING; move the array or clear the flag",
                       operand->name, operand->user, pp_memory_name(operand->place.kind));
    /* A value in pageable memory travels to a device with the work that reads it. */
    if (single && pageable && !(operand->use & PP_WRITE))
        return PARPRIM_OK;
    if (!reachable || pageable)
        job->call.async = false;

    if (!reachable && single && pageable && !(operand->use & PP_READ))
        job->call.result_on_host = true;
    else
        operand->staged =
            !reachable || is_worth_staging(job, operand) || (operand->use & PP_COPY_FIRST);
    return PARPRIM_OK;
}

static parprim_status copy(pp_job *job, void *dst, const void *src, size_t bytes)
{
    const pp_backend *const copier = job->accelerator ? job->accelerator : job->backend;
    return bytes ? copier->copy(&job->call, dst, src, bytes) : PARPRIM_OK;
}

static parprim_status drain(pp_job *job)
{
    return job->accelerator ? job->accelerator->device->finish(&job->call) : PARPRIM_OK;
}

parprim_status pp_read_integer(pp_job *job, parprim_type type, const void *array, int64_t index,
                               int64_t *value)
{
    const size_t size = pp_type_size(type);
    uint64_t bits = 0;
    PP_TRY(copy(job, &bits, (const char *)array + (size_t)index * size, size));
    PP_TRY(drain(job));
    *value = type == PARPRIM_I32 ? (int32_t)bits : (int64_t)bits;
    return PARPRIM_OK;
}

static parprim_status read_offset(pp_job *job, int64_t index, int64_t *item)
{
    PP_TRY(pp_read_integer(job, job->segments->type, job->segments->offsets, index, item));
    *item = (int64_t)((uint64_t)*item - (uint64_t)job->segments->base);
    return PARPRIM_OK;
}

/* Bad offsets give an empty range. The backend finds them before it touches an item. */
static parprim_status find_segmented_items(pp_job *job, int64_t n)
{
    int64_t first = 0, end = 0;
    if (job->segments->count) {
        PP_TRY(read_offset(job, 0, &first));
        PP_TRY(read_offset(job, job->segments->count, &end));
    }
    const bool valid = 0 <= first && first <= end && end <= n;
    job->first_item = valid ? first : 0;
    job->end_item = valid ? end : 0;
    return PARPRIM_OK;
}

/* Finding the segments' ends waits, which an asynchronous call must not. */
static bool is_staged_in_part(const pp_job *job, const pp_operand *operand)
{
    return operand->staged && (operand->use & PP_SEGMENTED) && !job->call.async;
}

static byte_range staged_range(const pp_job *job, const pp_operand *operand)
{
    if (!is_staged_in_part(job, operand))
        return (byte_range){0, pp_operand_bytes(operand)};
    return (byte_range){(size_t)job->first_item * operand->item_size,
                        (size_t)(job->end_item - job->first_item) * operand->item_size};
}

/* A later operand whose buffer this one can share: the same input again, or an output in place. */
static const pp_operand *find_twin(const pp_job *job, const pp_operand *operand)
{
    for (const pp_operand *twin = operand + 1; twin < job->operands + job->operand_count; twin++) {
        const bool is_input = !((operand->use | twin->use) & (PP_WRITE | PP_SEGMENTED));
        if (twin->staged && twin->user == operand->user && !(twin->use & PP_SINGLE) &&
            pp_operand_bytes(twin) >= pp_operand_bytes(operand) &&
            (is_input || (twin->use & PP_MAY_ALIAS)))
            return twin;
    }
    return NULL;
}

static parprim_status reserve(pp_job *job, pp_operand *operand)
{
    const byte_range range = staged_range(job, operand);
    const size_t skew = range.start % VECTOR_ALIGNMENT;
    const parprim_memory kind = job->backend->device ? PARPRIM_MEM_DEVICE : PARPRIM_MEM_HOST;
    void *const buffer = pp_scratch(&job->call, skew + range.size, kind);
    if (!buffer)
        return PARPRIM_ERR_MEMORY;
    /* Where item 0 would be, which may lie before the buffer. */
    operand->data = (void *)((uintptr_t)buffer + skew - range.start); // NOLINT(*-no-int-to-ptr)
    return PARPRIM_OK;
}

static parprim_status transfer(pp_job *job, const pp_operand *operand, bool inward)
{
    const byte_range range = staged_range(job, operand);
    char *const staged = (char *)operand->data + range.start;
    char *const user = (char *)operand->user + range.start;
    pp_log(job, "staging %zu bytes of %s %s %s memory", range.size, operand->name,
           inward ? "from" : "to", pp_memory_name(operand->place.kind));
    return inward ? copy(job, staged, user, range.size) : copy(job, user, staged, range.size);
}

static parprim_status bring_in(pp_job *job)
{
    /* Every segmented operand has the same number of items. */
    for (int i = 0; i < job->operand_count; i++) {
        if (is_staged_in_part(job, &job->operands[i])) {
            PP_TRY(find_segmented_items(job, job->operands[i].count));
            break;
        }
    }

    /* Backwards, so that a twin has its buffer already. */
    for (int i = job->operand_count - 1; i >= 0; i--) {
        pp_operand *const operand = &job->operands[i];
        if (!operand->staged)
            continue;
        const pp_operand *const twin = find_twin(job, operand);
        if (twin)
            operand->data = twin->data;
        else
            PP_TRY(reserve(job, operand));
        if ((operand->use & PP_READ) && !(twin && (twin->use & PP_READ)))
            PP_TRY(transfer(job, operand, true));
        memcpy(operand->field, &operand->data, sizeof(operand->data));
    }
    return job->backend->device ? PARPRIM_OK : drain(job);
}

/* A counted output may end long before its room does. */
static void prefetch(pp_job *job, const pp_operand *operand)
{
    if (job->backend->device && operand->place.kind == PARPRIM_MEM_MANAGED &&
        !(operand->use & (PP_SINGLE | PP_UNSTAGED | PP_COUNTED)))
        job->backend->device->prefetch(&job->call, operand->user, pp_operand_bytes(operand));
}

parprim_status pp_stage_input(pp_job *job, pp_operand *operand)
{
    prefetch(job, operand);
    if (!operand->staged)
        return PARPRIM_OK;
    PP_TRY(reserve(job, operand));
    PP_TRY(transfer(job, operand, true));
    return job->backend->device ? PARPRIM_OK : drain(job);
}

bool pp_has_staged_operand(const pp_job *job)
{
    for (int i = 0; i < job->operand_count; i++)
        if (job->operands[i].staged)
            return true;
    return false;
}

parprim_status pp_stage_in(pp_job *job)
{
    job->call.async = job->backend->device && (job->policy_flags & PARPRIM_ASYNC);

    for (int i = 0; i < job->operand_count; i++) {
        pp_operand *const operand = &job->operands[i];
        PP_TRY(pp_plan_staging(job, operand));
        if (operand->use & PP_SCALAR)
            ((pp_scalar *)operand->field)->on_host = operand->place.kind == PARPRIM_MEM_HOST;
    }
    if (job->backend->device)
        PP_TRY(job->backend->device->admit(&job->call));
    for (int i = 0; i < job->operand_count; i++)
        prefetch(job, &job->operands[i]);
    return pp_has_staged_operand(job) ? bring_in(job) : PARPRIM_OK;
}

parprim_status pp_stage_out(pp_job *job)
{
    bool any_copied = false;
    for (int i = 0; i < job->operand_count; i++) {
        pp_operand *const operand = &job->operands[i];
        if (!operand->staged || !(operand->use & PP_WRITE))
            continue;
        if (operand->use & (PP_COUNTED | PP_UP_TO_COUNT)) {
            /* Offsets have one item more than their count. */
            const int64_t extra =
                operand->use & PP_COUNTED ? 0 : operand->count - job->counted->room;
            PP_TRY(pp_read_integer(job, PARPRIM_I64, job->counted->count, 0, &operand->count));
            operand->count += extra;
        }
        PP_TRY(transfer(job, operand, false));
        any_copied = true;
    }
    return any_copied ? drain(job) : PARPRIM_OK;
}
