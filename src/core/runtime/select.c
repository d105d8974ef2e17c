/* Where a call runs: on the backend that was named or, under auto, where its data is. */
#include "core/runtime/select.h"

#include "core/runtime/backend_table.h"
#include "core/runtime/report.h"

enum {
    /* Below this many items, waking a team costs more than it saves. */
    OMP_MIN_ITEMS = 1 << 15,
    /* From here on, moving pages to the CPU costs far more than moving them to the GPU, so a wrong
     * guess of where managed data lies is cheaper on the GPU. */
    MANAGED_GPU_MIN_ITEMS = 1 << 15,
};

/* The device backend whose driver this process has loaded, or PARPRIM_DEFAULT. */
static parprim_backend loaded_accelerator(void)
{
    for (parprim_backend id = PP_FIRST_DEVICE; id < pp_backend_count; id++)
        if (pp_backends[id].driver_loaded && pp_backends[id].driver_loaded())
            return id;
    return PARPRIM_DEFAULT;
}

static const pp_backend *open_quietly(parprim_backend id)
{
    const char *why_not;
    return pp_backends[id].open ? pp_backends[id].open(&why_not) : NULL;
}

static const pp_device *device_of(parprim_backend id)
{
    const pp_backend *const backend = open_quietly(id);
    return backend ? backend->device : NULL;
}

const pp_device *pp_loaded_device(void)
{
    return device_of(loaded_accelerator());
}

__attribute__((noinline)) static bool is_pageable_to(parprim_backend id, const char *start,
                                                     size_t bytes)
{
    const pp_device *const device = device_of(id);
    return pp_place_of(device, start).kind == PARPRIM_MEM_HOST &&
           (bytes < PP_BOTH_ENDS_FROM_BYTES ||
            pp_place_of(device, start + bytes - 1).kind == PARPRIM_MEM_HOST);
}

bool pp_is_pageable(const void *start, size_t bytes)
{
    const parprim_backend accelerator = loaded_accelerator();
    return accelerator == PARPRIM_DEFAULT || is_pageable_to(accelerator, start, bytes);
}

parprim_status pp_use_backend(pp_job *job, parprim_backend id)
{
    const char *why_not;
    const pp_backend *const backend = pp_backends[id].open(&why_not);
    if (!backend)
        return pp_fail(&job->call, PARPRIM_ERR_UNAVAILABLE, "the %s backend cannot run: %s",
                       pp_backends[id].name, why_not);
    if (backend->device) {
        PP_TRY(backend->device->enter(&job->call, true));
        job->accelerator = backend;
    }
    job->backend = backend;
    job->call.parallel_for = backend->parallel_for;
    return PARPRIM_OK;
}

parprim_status pp_enter_loaded_device(pp_job *job)
{
    const pp_backend *const backend = open_quietly(loaded_accelerator());
    PP_TRY(backend->device->enter(&job->call, false));
    job->accelerator = backend;
    return PARPRIM_OK;
}

/* Leaves job->backend null, and no message, if the backend cannot run here. */
static parprim_status try_backend(pp_job *job, parprim_backend id)
{
    job->quiet = true;
    const parprim_status status = pp_use_backend(job, id);
    job->quiet = false;
    /* Any other failure is met again, for its message. */
    return status == PARPRIM_OK || status == PARPRIM_ERR_UNAVAILABLE ? PARPRIM_OK
                                                                     : pp_use_backend(job, id);
}

parprim_status pp_try_accelerator(pp_job *job)
{
    for (parprim_backend id = PP_FIRST_DEVICE; id < pp_backend_count && !job->accelerator; id++)
        if (pp_backends[id].driver_loaded)
            PP_TRY(try_backend(job, id));
    return PARPRIM_OK;
}

static void note_place(pp_locations *locations, pp_place place, bool is_array)
{
    if (place.kind != PARPRIM_MEM_HOST)
        locations->known_to_device = true;
    /* Pinned and managed memory belong to no GPU in particular. */
    if (place.kind == PARPRIM_MEM_DEVICE && locations->device < 0)
        locations->device = place.device;
    if (is_array)
        locations->array_kinds |= 1u << place.kind;
}

parprim_status pp_note_array(pp_job *job, pp_operand *array)
{
    const pp_device *const device = pp_loaded_device();
    if (device)
        PP_TRY(pp_locate(job, device, array));
    note_place(&job->locations, array->place, true);
    return PARPRIM_OK;
}

static parprim_status locate_operands(pp_job *job, const pp_device *device)
{
    for (int i = 0; i < job->operand_count; i++) {
        pp_operand *const operand = &job->operands[i];
        if (!operand->count)
            continue;
        PP_TRY(pp_locate(job, device, operand));
        note_place(&job->locations, operand->place, !(operand->use & PP_SINGLE));
    }
    return PARPRIM_OK;
}

static bool belongs_on_device(const pp_job *job)
{
    const pp_locations *const data = &job->locations;
    const bool async = job->policy_flags & PARPRIM_ASYNC;
    if (data->array_kinds & 1u << PARPRIM_MEM_DEVICE)
        return true;
    /* With no array, only the result is left to say where the caller works. */
    if (!data->array_kinds)
        return async && data->known_to_device;
    if (data->array_kinds & 1u << PARPRIM_MEM_HOST ||
        !(data->array_kinds & 1u << PARPRIM_MEM_MANAGED))
        return false;
    /* The CPU would have to wait for the stream, which ASYNC asks to avoid. */
    return async || job->most_items >= MANAGED_GPU_MIN_ITEMS;
}

static parprim_backend choose_cpu(const pp_job *job)
{
    const bool parallel = job->most_items >= OMP_MIN_ITEMS && job->call.threads != 1;
    return parallel && open_quietly(PARPRIM_OMP) ? PARPRIM_OMP : PARPRIM_SERIAL;
}

/* Settles `auto` if the data belongs on the device. */
static parprim_status follow_data(pp_job *job, parprim_backend accelerator, const pp_device *device)
{
    PP_TRY(locate_operands(job, device));
    if (job->call.device < 0)
        job->call.device = job->locations.device;
    if (job->choice == PARPRIM_AUTO && belongs_on_device(job)) {
        /* The CPU can work on all other memory, should the device have no code to run. */
        const bool has_no_choice = job->locations.array_kinds & 1u << PARPRIM_MEM_DEVICE;
        PP_TRY(has_no_choice ? pp_use_backend(job, accelerator) : try_backend(job, accelerator));
        if (job->backend)
            job->choice = accelerator;
    }
    return PARPRIM_OK;
}

/* Before a CPU backend runs, this waits for queued work that may still be writing what it is about
 * to read. Inlined, it would slow small calls in a process without a device. */
__attribute__((noinline)) static parprim_status consult_device(pp_job *job,
                                                               parprim_backend accelerator)
{
    const pp_device *const device = device_of(accelerator);
    if (!device)
        return PARPRIM_OK;
    PP_TRY(follow_data(job, accelerator, device));
    if (pp_backends[job->choice].driver_loaded ||
        !(job->locations.known_to_device || (job->call.stream && device->running())))
        return PARPRIM_OK;
    PP_TRY(pp_enter_loaded_device(job));
    return device->finish(&job->call);
}

static parprim_status use_choice(pp_job *job)
{
    if (job->choice == PARPRIM_AUTO)
        job->choice = choose_cpu(job);
    return job->backend ? PARPRIM_OK : pp_use_backend(job, job->choice);
}

parprim_status pp_predict_backend(pp_job *job)
{
    const parprim_backend accelerator = loaded_accelerator();
    const pp_device *const device = device_of(accelerator);
    if (device)
        PP_TRY(follow_data(job, accelerator, device));
    return use_choice(job);
}

parprim_status pp_select_backend(pp_job *job)
{
    const parprim_backend accelerator = loaded_accelerator();
    if (accelerator != PARPRIM_DEFAULT)
        PP_TRY(consult_device(job, accelerator));
    PP_TRY(use_choice(job));
    if (job->logs)
        pp_log(job, "%lld items on %s", (long long)job->most_items, pp_backends[job->choice].name);
    return PARPRIM_OK;
}
