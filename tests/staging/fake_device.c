/* The fake device's queue and vtables, and the table of backends that lists it. The serial backend
 * does the queued work. */
#include "fake_device.h"

#include <criterion/criterion.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/backend_table.h"

struct fake_device fake;

/* ---- The queue ---- */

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
        SEGMENTED_SCAN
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
    };
    pp_call call;
} task;

static task queue[64];

/* The first fault of blocking calls, and of asynchronous ones. */
static struct {
    bool found;
    void *stream;
    pp_fault fault;
} faults[2];

static void *host_scratch[8];
static int host_scratch_count;

/* A task may outlive its call, so it cannot use the core's services. */
static void *task_scratch(pp_call *call, size_t bytes, parprim_memory kind)
{
    (void)call, (void)kind;
    return host_scratch[host_scratch_count++] = aligned_alloc(256, (bytes + 256) / 256 * 256);
}

static parprim_status task_fault(const pp_call *call, const pp_fault *fault)
{
    if (!faults[call->async].found) {
        faults[call->async].found = true;
        faults[call->async].stream = call->stream;
        faults[call->async].fault = *fault;
    }
    return PARPRIM_ERR_ARGUMENT;
}

static void run(task *t)
{
    static const pp_services services = {.scratch = task_scratch, .fault = task_fault};
    const char *why_not;
    const pp_backend *serial = pp_serial_open(&why_not);
    pp_call *call = &t->call;
    call->services = &services;

    switch (t->kind) {
    case COPY: memcpy(t->dst, t->src, t->bytes); break;
    case STORE: memcpy(t->dst, &t->value, t->bytes); break;
    case RELEASE: fake_release(t->dst); break;
    case REDUCE: serial->reduce(call, &t->fold); break;
    case SCAN: serial->scan(call, &t->fold); break;
    case COUNTS_TO_OFFSETS: serial->counts_to_offsets(call, &t->offsets); break;
    case SORT: serial->sort(call, &t->sort); break;
    case ARGSORT: serial->argsort(call, &t->argsort); break;
    case SEGMENTED_SORT: serial->segmented_sort(call, &t->sort); break;
    case SEGMENTED_REDUCE: serial->segmented_reduce(call, &t->fold); break;
    case SEGMENTED_SCAN: serial->segmented_scan(call, &t->fold); break;
    }
    while (host_scratch_count)
        free(host_scratch[--host_scratch_count]);
}

static parprim_status enqueue(const pp_call *call, task t)
{
    cr_assert(fake.entered, "work was queued on a device that was not entered");
    cr_assert(fake.queued < (int)(sizeof queue / sizeof *queue));
    t.call = *call;
    queue[fake.queued++] = t;
    fake.kernels += t.kind >= REDUCE;
    return PARPRIM_OK;
}

static parprim_status drain(pp_call *call, bool async)
{
    int kept = 0;
    fake_expose_memory(true);
    for (int i = 0; i < fake.queued; i++) {
        if (queue[i].call.stream == call->stream)
            run(&queue[i]);
        else
            queue[kept++] = queue[i];
    }
    fake_expose_memory(false);
    fake.queued = kept;
    fake.drains++;

    if (!faults[async].found || faults[async].stream != call->stream)
        return PARPRIM_OK;
    faults[async].found = false;
    return call->services->fault(call, &faults[async].fault);
}

/* ---- The device ---- */

static bool running(void)
{
    return fake.started;
}

static parprim_status trim(pp_call *call)
{
    (void)call;
    fake.trims++;
    return PARPRIM_OK;
}

static parprim_status enter(pp_call *call)
{
    if (fake.broken)
        return call->services->fail(call, PARPRIM_ERR_UNAVAILABLE, "the fake device is broken");
    call->device = call->device < 0 ? 0 : call->device;
    if (call->device_is_rank)
        call->device %= FAKE_DEVICE_COUNT;
    fake.last_device = call->device;
    fake.started = true;
    fake.entered++;
    return PARPRIM_OK;
}

static void leave(pp_call *call)
{
    (void)call;
    fake.entered--;
}

static parprim_status finish(pp_call *call)
{
    return drain(call, false);
}

static parprim_status wait_for_stream(pp_call *call)
{
    return drain(call, true);
}

static parprim_status store(pp_call *call, void *dst, uint64_t value, size_t size)
{
    return enqueue(call, (task){STORE, .dst = dst, .bytes = size, .value = value});
}

static pp_place locate_captured(void *stream, const void *ptr)
{
    (void)stream;
    return fake_locate(ptr);
}

static void prefetch(pp_call *call, const void *ptr, size_t bytes)
{
    (void)call;
    cr_assert_eq(fake_locate((const char *)ptr + bytes - 1).kind, PARPRIM_MEM_MANAGED);
    fake.prefetches++;
}

static parprim_status release(pp_call *call, parprim_memory kind, void *ptr)
{
    (void)call;
    cr_assert_eq(fake_locate(ptr).kind, kind);
    fake_release(ptr);
    return PARPRIM_OK;
}

static void *take_scratch(pp_call *call, size_t bytes)
{
    if (!fake.free_bytes || bytes <= fake.free_bytes)
        return fake_allocate(call, PARPRIM_MEM_DEVICE, bytes);
    call->services->fail(call, PARPRIM_ERR_MEMORY, "the fake device is full");
    return NULL;
}

static void return_scratch(pp_call *call, void *ptr)
{
    if (call->async)
        enqueue(call, (task){RELEASE, .dst = ptr});
    else
        fake_release(ptr);
}

/* ---- The backend ---- */

static void assert_reachable(const pp_call *call, const void *ptr)
{
    const pp_place place = fake_locate(ptr);
    cr_assert(place.kind != PARPRIM_MEM_HOST, "%s gave the device host memory", call->function);
    cr_assert(place.kind != PARPRIM_MEM_DEVICE || place.device == call->device,
              "%s gave the device another's memory", call->function);
}

/* Two of the kernel's pointers are checked. A segmented array's may lie outside its memory. */
static parprim_status launch(pp_call *call, task t, const void *first, const void *second)
{
    assert_reachable(call, first);
    if (second)
        assert_reachable(call, second);
    return enqueue(call, t);
}

static parprim_status describe(pp_call *call, char *text, size_t size)
{
    snprintf(text, size, "fake device %d", call->device);
    return PARPRIM_OK;
}

static parprim_status copy(pp_call *call, void *dst, const void *src, size_t bytes)
{
    fake.bytes_copied += bytes;
    return enqueue(call, (task){COPY, .dst = dst, .src = src, .bytes = bytes});
}

static parprim_status reduce(pp_call *call, const pp_fold_args *a)
{
    return launch(call, (task){REDUCE, .fold = *a}, a->in, call->result_on_host ? NULL : a->out);
}

static parprim_status scan(pp_call *call, const pp_fold_args *a)
{
    return launch(call, (task){SCAN, .fold = *a}, a->in, a->out);
}

static parprim_status counts_to_offsets(pp_call *call, const pp_offsets_args *a)
{
    return launch(call, (task){COUNTS_TO_OFFSETS, .offsets = *a}, a->counts, a->offsets);
}

static parprim_status sort(pp_call *call, const pp_sort_args *a)
{
    return launch(call, (task){SORT, .sort = *a}, a->keys, a->values);
}

static parprim_status argsort(pp_call *call, const pp_argsort_args *a)
{
    return launch(call, (task){ARGSORT, .argsort = *a}, a->keys, a->index);
}

static parprim_status segmented_sort(pp_call *call, const pp_sort_args *a)
{
    return launch(call, (task){SEGMENTED_SORT, .sort = *a}, a->segments.offsets, NULL);
}

static parprim_status segmented_reduce(pp_call *call, const pp_fold_args *a)
{
    return launch(call, (task){SEGMENTED_REDUCE, .fold = *a}, a->segments.offsets, a->out);
}

static parprim_status segmented_scan(pp_call *call, const pp_fold_args *a)
{
    return launch(call, (task){SEGMENTED_SCAN, .fold = *a}, a->segments.offsets, NULL);
}

static const pp_backend *open_fake(const char **why_not)
{
    static const pp_device device = {
        .running = running,
        .locate = fake_locate,
        .locate_captured = locate_captured,
        .trim = trim,
        .enter = enter,
        .leave = leave,
        .finish = finish,
        .wait = wait_for_stream,
        .store = store,
        .prefetch = prefetch,
        .allocate = fake_allocate,
        .release = release,
        .take_scratch = take_scratch,
        .return_scratch = return_scratch,
    };
    static const pp_backend backend = {&device,        describe,          copy,          reduce,
                                       scan,           counts_to_offsets, sort,          argsort,
                                       segmented_sort, segmented_reduce,  segmented_scan};
    (void)why_not;
    return &backend;
}

static bool always(void)
{
    return true;
}

const pp_backend_entry pp_backends[] = {
    [PARPRIM_DEFAULT] = {.name = "default"},
    [PARPRIM_AUTO] = {.name = "auto"},
    [PARPRIM_SERIAL] = {.name = "serial", .open = pp_serial_open},
    [PARPRIM_OMP] = {.name = "omp", .open = pp_serial_open},
    [PARPRIM_CUDA] = {.name = "fake", .open = open_fake, .driver_loaded = always},
};

const parprim_backend pp_backend_count = sizeof pp_backends / sizeof *pp_backends;
