/* The interface between the core and a backend.
 *
 * The core hands a backend valid arguments that it can reach, with one thing left to check: the
 * values of offsets, counts and indices. Pointers are aligned to their element, except those to
 * opaque values. A backend calls nothing in the core but the services in its pp_call.
 */
#ifndef PP_BACKEND_H
#define PP_BACKEND_H

#include "core/arguments.h"
#include "core/column_kernels.h"
#include "core/fault.h"
#include "core/operations.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Returns a failure to the caller. */
#define PP_TRY(expression)                                                                         \
    do {                                                                                           \
        const parprim_status pp_status = (expression);                                             \
        if (pp_status != PARPRIM_OK)                                                               \
            return pp_status;                                                                      \
    } while (0)

/* ---- Services ---- */

struct pp_program;

/* All but note_method are for the calling thread only. */
typedef struct pp_services {
    /* Memory aligned to 256 bytes that lasts until the call ends, or null with ERR_MEMORY's
     * message set. Take all of it, in one or two blocks, before writing to the caller's arrays. */
    void *(*scratch)(pp_call *call, size_t bytes, parprim_memory kind);
    /* Each sets this thread's message and returns the status. */
    parprim_status (*fail)(const pp_call *call, parprim_status status, const char *format, ...)
        __attribute__((format(printf, 3, 4)));
    parprim_status (*fault)(const pp_call *call, const pp_fault *fault);
    /* memcpy on as many cores as pay. */
    void (*copy_host)(pp_call *call, void *dst, const void *src, size_t bytes);
    void (*note_method)(const pp_call *call, const char *name);
    /* Gives machine code or PTX, in memory that the caller frees. */
    parprim_status (*compile)(const pp_call *call, const struct pp_program *program, void **image);
} pp_services;

/* The most parts that a parallel_for makes: enough for a large node, and few enough to keep a
 * result for each on the stack. */
enum { PP_MAX_PARTS = 512 };

typedef struct pp_part {
    int number;
    int64_t begin, end;
} pp_part;

/* Runs in the default float mode, on a part that is not empty. */
typedef void pp_part_task(void *context, pp_part part);

/* Cuts n items into parts of about `grain` or more, runs the task on each, and returns how many
 * there were. Within a call, the same n and grain give the same parts. */
typedef int pp_parallel_for(const pp_call *call, int64_t n, int64_t grain, pp_part_task *task,
                            void *context);

struct pp_call {
    const pp_services *services;
    pp_parallel_for *parallel_for; /* a CPU backend's, so that a simple operation is written once */
    const char *function;          /* the public name, for messages */
    int threads;                   /* upper limit; 0: OpenMP's setting */
    int device;          /* a GPU's number, or -1 for the current one until it is entered */
    bool device_is_rank; /* entering takes `device` modulo the number of GPUs */
    void *stream;
    bool async;          /* the call returns without waiting for the device */
    bool result_on_host; /* a device backend stores the result or count itself, and waits for it */
    bool logs_methods;   /* PARPRIM_LOG=methods */
    bool has_pieces;     /* an array spans several allocations, or a device may not access it */
    void *session;       /* the device's own, from enter to leave */
};

/* Tells the log, and through it the tests, that a method ran. Any thread may call it, any number of
 * times, with a string that outlives the call. */
static inline void pp_note_method(const pp_call *call, const char *name)
{
    if (call->logs_methods)
        call->services->note_method(call, name);
}

/* ---- Vtables ---- */

enum {
    PP_NO_READ = 1,
    PP_NO_WRITE = 2,
    PP_NO_ACCESS = PP_NO_READ | PP_NO_WRITE,
    /* The device may write it, but a copy from host memory may not. */
    PP_NO_UPLOAD = 4,
};

/* Whatever the CPU may not touch at all times counts as device memory. */
typedef struct pp_place {
    parprim_memory kind;
    int16_t device;
    /* To that device. For pinned memory it is to the entered one, and means nothing until then. */
    uint8_t denied;
} pp_place;

/* What a backend with memory and a queue of its own gives the core, to stage and order with.
 * The first four never start the device. The rest are called between enter and leave. */
typedef struct pp_device {
    /* Has this process started the device? */
    bool (*running)(void);
    /* Unless the memory is pageable, *extent is the number of bytes from ptr to the end of its
     * allocation or mapping. */
    pp_place (*locate)(const void *ptr, size_t *extent);
    /* For a pointer that locate does not know: is it of a block that work captured on the stream
     * will allocate? */
    pp_place (*locate_captured)(void *stream, const void *ptr, size_t *extent);
    parprim_status (*trim)(pp_call *call);

    /* Makes call->device current, or fails with the reason. A call that only waits, copies or
     * frees asks less of the device than one that `computes`. */
    parprim_status (*enter)(pp_call *call, bool computes);
    /* Restores the caller's current device. */
    void (*leave)(pp_call *call);
    /* Once call->async is settled: refuses a call that the stream cannot take at present, such as
     * one that must wait during a capture. `finish` and `wait` refuse likewise. */
    parprim_status (*admit)(pp_call *call);
    /* Waits for this call's work and reports its fault. */
    parprim_status (*finish)(pp_call *call);
    /* Waits for the stream and reports the fault of an earlier asynchronous call. */
    parprim_status (*wait)(pp_call *call);
    /* Waits for every stream, and leaves their faults for `wait`. */
    parprim_status (*wait_all)(pp_call *call);
    /* Enqueues the write of a value's first `size` bytes. */
    parprim_status (*store)(pp_call *call, void *dst, uint64_t value, size_t size);
    /* Enqueues the move of managed memory to the device. */
    void (*prefetch)(pp_call *call, const void *ptr, size_t bytes);
    /* Both allocators return null with ERR_MEMORY's message set. */
    void *(*allocate)(pp_call *call, parprim_memory kind, size_t bytes);
    parprim_status (*release)(pp_call *call, parprim_memory kind, void *ptr);
    void *(*take_scratch)(pp_call *call, size_t bytes);
    /* In the stream's order: work that is queued may still use the block. */
    void (*return_scratch)(pp_call *call, void *ptr);
} pp_device;

/* Flat calls on the calling thread. Each returns false, with nothing written, if it would take
 * scratch. They need no job, but the backend's `check` must have passed before. */
typedef struct pp_at_once {
    bool (*sort)(const pp_call *call, parprim_type type, void *keys, int64_t n, bool descending);
    bool (*partial_sort)(const pp_call *call, const pp_partial_sort_args *args);
    bool (*nth_elements)(const pp_call *call, const pp_nth_args *args);
} pp_at_once;

/* NOLINTNEXTLINE(bugprone-macro-parentheses): the arguments are a name and a type */
#define PP_SLOT_MEMBER_(slot, args) parprim_status (*slot)(pp_call *, const args *);

/* A CPU backend's work is done when a slot returns, and a device's is only enqueued. */
typedef struct pp_backend {
    const pp_device *device;       /* null for a CPU backend */
    pp_parallel_for *parallel_for; /* null for a device */
    /* Runs before each slot, and fails if the environment keeps the backend from working. May be
     * null. */
    parprim_status (*check)(const pp_call *call);
    /* The most threads that the call could have. Null for a device. */
    int (*thread_limit)(const pp_call *call);
    /* What the call would run on, such as "16 threads, AVX-512". */
    parprim_status (*describe)(pp_call *call, char *text, size_t size);
    /* The ranges are apart and not empty. A device takes any two kinds of memory. */
    parprim_status (*copy)(pp_call *call, void *dst, const void *src, size_t bytes);
    const pp_at_once *at_once; /* null for a device */
    PP_EACH_SLOT(PP_SLOT_MEMBER_)
    PP_EACH_COMPOSED(PP_SLOT_MEMBER_)
    pp_column_kernels columns;
} pp_backend;

/* How a backend is opened: its vtable, or null with the reason in *why_not. */
typedef const pp_backend *pp_open_backend(const char **why_not);

pp_open_backend pp_serial_open, pp_omp_open;

/* A loadable module's one symbol. It returns null unless `version` is its own. */
typedef const pp_backend *pp_module_entry(const char *version);

#ifdef __cplusplus
}
#endif
#endif
