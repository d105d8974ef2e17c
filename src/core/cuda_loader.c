/* Finds the CUDA module beside the library, and watches for the driver without loading it. */
#include "core/cuda_loader.h"

#ifdef PP_CUDA_MODULE

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static char library_directory[PATH_MAX];
static const pp_backend *backend;
static char failure[PATH_MAX + 128];

/* Runs at load, because the path may be relative and the program may change directory. */
__attribute__((constructor)) static void find_library_directory(void)
{
    Dl_info self;
    if (dladdr(library_directory, &self) && realpath(self.dli_fname, library_directory))
        *strrchr(library_directory, '/') = '\0';
}

static void load_module(void)
{
    char path[PATH_MAX + sizeof(PP_CUDA_MODULE)];
    snprintf(path, sizeof(path), "%s/%s", library_directory, PP_CUDA_MODULE);

    void *const module = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    pp_module_entry *const entry =
        module ? (pp_module_entry *)dlsym(module, "parprim_cuda_backend") : NULL;
    if (!entry) {
        snprintf(failure, sizeof(failure), "its module did not load (%s); install it there",
                 dlerror());
        return;
    }
    backend = entry(PP_VERSION);
    if (!backend)
        snprintf(failure, sizeof(failure), "%s is of another version; install parprim again", path);
}

const pp_backend *pp_cuda_open(const char **why_not)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_module);
    *why_not = failure;
    return backend;
}

/* Held across fork, since a child would inherit the dynamic linker's lock from a look under way. */
static pthread_mutex_t looking = PTHREAD_MUTEX_INITIALIZER;

static void lock_looking(void)
{
    pthread_mutex_lock(&looking);
}

static void unlock_looking(void)
{
    pthread_mutex_unlock(&looking);
}

__attribute__((constructor)) static void guard_fork(void)
{
    pthread_atfork(lock_looking, unlock_looking, unlock_looking);
}

static int is_driver(struct dl_phdr_info *object, size_t size, void *unused)
{
    (void)size, (void)unused;
    return strstr(object->dlpi_name, "libcuda.so") != NULL;
}

/* Loading the driver, starting it and making a context take many ticks of the coarse clock, so one
 * look for each tick misses no device pointer. The look takes the dynamic linker's lock, on which
 * threads that make many small calls would otherwise queue. */
bool pp_cuda_driver_loaded(void)
{
    static atomic_bool loaded;
    static _Atomic int64_t absent_at = -1;
    if (atomic_load_explicit(&loaded, memory_order_relaxed))
        return true;

    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &time);
    const int64_t tick = time.tv_sec * INT64_C(1000000000) + time.tv_nsec;
    if (tick == atomic_load_explicit(&absent_at, memory_order_relaxed))
        return false;

    lock_looking();
    const bool found = dl_iterate_phdr(is_driver, NULL);
    unlock_looking();
    if (found) {
        atomic_store_explicit(&loaded, true, memory_order_relaxed);
        return true;
    }
    atomic_store_explicit(&absent_at, tick, memory_order_relaxed);
    return false;
}

#else

const pp_backend *pp_cuda_open(const char **why_not)
{
    *why_not = "it was not built; build parprim with nvcc and -Dcuda=enabled";
    return NULL;
}

bool pp_cuda_driver_loaded(void)
{
    return false;
}

#endif
