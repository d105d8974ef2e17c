#include "backend_cuda/driver.h"

#include <dlfcn.h>
#include <pthread.h>

#include <atomic>

namespace pp
{
namespace
{

std::atomic<bool> started_before_fork, is_such_a_child;

template <class Function>
bool find(void *library, const char *name, Function &function)
{
    function = reinterpret_cast<Function>(dlsym(library, name));
    return function != nullptr;
}

void before_fork()
{
    int count;
    started_before_fork = is_such_a_child || driver()->device_count(&count) == CUDA_SUCCESS;
}

void in_child()
{
    is_such_a_child = started_before_fork.load();
}

bool load(Driver &api)
{
    void *const library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
    return library && find(library, "cuPointerGetAttributes", api.pointer_attributes) &&
           find(library, "cuCtxGetCurrent", api.get_context) &&
           find(library, "cuCtxSetCurrent", api.set_context) &&
           find(library, "cuCtxGetDevice", api.context_device) &&
           find(library, "cuCtxGetId", api.context_id) &&
           find(library, "cuStreamGetCtx", api.stream_context) &&
           find(library, "cuDeviceGetCount", api.device_count) &&
           find(library, "cuDevicePrimaryCtxGetState", api.primary_state) &&
           pthread_atfork(before_fork, nullptr, in_child) == 0;
}

const Driver *usable_driver()
{
    return is_such_a_child ? nullptr : driver();
}

} // namespace

const Driver *driver()
{
    static Driver api;
    static const bool loaded = load(api);
    return loaded ? &api : nullptr;
}

bool forked_after_start()
{
    return is_such_a_child;
}

bool running()
{
    const Driver *const api = usable_driver();
    CUcontext current;
    int count;
    if (!api || api->get_context(&current) != CUDA_SUCCESS ||
        api->device_count(&count) != CUDA_SUCCESS)
        return false;

    int active = current != nullptr;
    unsigned flags;
    for (int device = 0; device < count && !active; device++)
        api->primary_state(device, &flags, &active);
    return active;
}

pp_place locate(const void *ptr)
{
    unsigned type = 0, managed = 0;
    int device = -1;
    CUpointer_attribute attributes[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
                                        CU_POINTER_ATTRIBUTE_IS_MANAGED,
                                        CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL};
    void *answers[] = {&type, &managed, &device};

    const Driver *const api = usable_driver();
    if (!api || api->pointer_attributes(3, attributes, answers, CUdeviceptr(ptr)) != CUDA_SUCCESS ||
        !type)
        return {PARPRIM_MEM_HOST, -1};
    if (managed)
        return {PARPRIM_MEM_MANAGED, device};
    return {type == CU_MEMORYTYPE_HOST ? PARPRIM_MEM_PINNED : PARPRIM_MEM_DEVICE, device};
}

} // namespace pp
