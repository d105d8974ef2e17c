/* Stands between the module and CUDA. link.sh lists the runtime's functions that the module uses,
 * and the driver's are caught as it looks them up, so no call can be left out. Every argument of
 * theirs fits a register, which lets one signature forward them all. */
#include "seam.h"

#include <cuda.h>
#include <dlfcn.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

typedef uintptr_t word;
#define PARAMETERS                                                                                 \
    word a, word b, word c, word d, word e, word f, word g, word h, word i, word j, word k, word l
#define ARGUMENTS a, b, c, d, e, f, g, h, i, j, k, l
typedef int cuda_function(PARAMETERS);

__attribute__((visibility("default"))) cuda_seam parprim_test_seam;
static cuda_seam *const seam = &parprim_test_seam;

static bool lacks(const char *feature)
{
    const char *const text = getenv("PARPRIM_TEST_GPU_LACKS");
    return text && strcmp(text, feature) == 0;
}

static bool has_any(const char *name, const char *const *parts)
{
    while (*parts && !strstr(name, *parts))
        parts++;
    return *parts;
}

#define HAS_ANY(name, ...) has_any(name, (const char *const[]){__VA_ARGS__, NULL})

/* The error that the lesser GPU would give, if any. The runtime numbers them as the driver does. */
static int lesser_error(const char *name)
{
    enum { INSUFFICIENT_DRIVER = 35 };
    if (lacks("runtime") && strncmp(name, "cuda", 4) == 0)
        return INSUFFICIENT_DRIVER;
    if (lacks("code") && HAS_ANY(name, "Func", "Launch", "Occupancy"))
        return CUDA_ERROR_NO_BINARY_FOR_GPU;
    if (lacks("pools") && HAS_ANY(name, "Pool", "MallocAsync", "FreeAsync"))
        return CUDA_ERROR_NOT_SUPPORTED;
    if (lacks("concurrent-managed") && strstr(name, "Prefetch"))
        return CUDA_ERROR_INVALID_DEVICE;
    return 0;
}

static bool is_lacking_attribute(int attribute)
{
    return (attribute == CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED && lacks("pools")) ||
           (attribute == CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS &&
            lacks("concurrent-managed"));
}

static bool is_new_place(const void *caller)
{
    static const void *places[1024];
    size_t i = 0;
    while (places[i] && places[i] != caller)
        i++;
    if (places[i] || i + 1 == sizeof places / sizeof *places)
        return false;
    places[i] = caller;
    return true;
}

static bool refuses(const char *name, const void *caller)
{
    /* A thread's mode is a variable, and setting it cannot fail. */
    if (!seam->error || strstr(name, "CaptureMode"))
        return false;
    seam->calls++;
    if (seam->refuses_new_places ? !is_new_place(caller) : seam->calls != seam->refused_call)
        return false;
    if (!seam->refusals++)
        seam->first_refused = name;
    return true;
}

static int change_in_holdings(const char *name)
{
    if (strstr(name, "UserObject"))
        return 0;
    if (HAS_ANY(name, "Free", "Destroy", "Release"))
        return -1;
    return HAS_ANY(name, "Malloc", "cuMemAlloc", "HostAlloc", "Create", "Retain");
}

static int forward(const char *name, cuda_function *real, const void *caller, PARAMETERS)
{
    const int change = change_in_holdings(name);
    const bool refused = refuses(name, caller);
    /* A call that undoes another has its effect all the same, or a leak would be no one's fault. */
    if (refused && change >= 0 && !HAS_ANY(name, "SetCurrent", "Release"))
        return seam->error;
    int error = lesser_error(name);
    if (error || (error = real(ARGUMENTS)))
        return error;
    seam->held += change;
    if (strstr(name, "DeviceGetAttribute") && is_lacking_attribute((int)b))
        *(int *)a = 0; /* NOLINT(*-no-int-to-ptr) */
    return refused ? seam->error : 0;
}

#define FORWARD_RUNTIME(name)                                                                      \
    cuda_function name;                                                                            \
    int seam_##name(PARAMETERS)                                                                    \
    {                                                                                              \
        return forward(#name, name, __builtin_return_address(0), ARGUMENTS);                       \
    }
#ifdef RUNTIME_FUNCTIONS
#include RUNTIME_FUNCTIONS
#endif

/* clang-format off */
#define EIGHT(X, n) X(n##0) X(n##1) X(n##2) X(n##3) X(n##4) X(n##5) X(n##6) X(n##7)
#define EACH_SLOT(X) EIGHT(X, 00) EIGHT(X, 01) EIGHT(X, 02) EIGHT(X, 03) \
                     EIGHT(X, 04) EIGHT(X, 05) EIGHT(X, 06) EIGHT(X, 07)
/* clang-format on */

static struct {
    const char *name;
    cuda_function *real;
} driver_functions[64];

#define FORWARD_DRIVER(n)                                                                          \
    static int forward_##n(PARAMETERS)                                                             \
    {                                                                                              \
        return forward(driver_functions[n].name, driver_functions[n].real,                         \
                       __builtin_return_address(0), ARGUMENTS);                                    \
    }
EACH_SLOT(FORWARD_DRIVER)

#define LIST_FORWARDER(n) forward_##n,

void *seam_dlsym(void *library, const char *name)
{
    static cuda_function *const forwarders[] = {EACH_SLOT(LIST_FORWARDER)};
    static size_t count;
    void *const real = dlsym(library, name);
    if (!real || strncmp(name, "cu", 2) != 0)
        return real;
    if (lacks("kernel-lists") &&
        HAS_ANY(name, "Enumerate", "FunctionCount", "FuncLoad", "Resource"))
        return NULL;
    if (count == sizeof forwarders / sizeof *forwarders)
        abort();
    driver_functions[count].name = name;
    driver_functions[count].real = (cuda_function *)real;
    return (void *)forwarders[count++];
}
