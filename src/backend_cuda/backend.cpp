// The module's vtables and its one exported symbol.
#include <cstdio>
#include <cstring>

#include "backend_cuda/session.h"
#include "backend_cuda/slots.h"

namespace pp
{
namespace
{

parprim_status describe(pp_call *call, char *text, size_t size)
{
    cudaDeviceProp gpu;
    PP_TRY(Session::enqueuing(call).check(cudaGetDeviceProperties(&gpu, call->device)));
    std::snprintf(text, size, "GPU %d, %s, compute capability %d.%d, %zu MiB", call->device,
                  gpu.name, gpu.major, gpu.minor, gpu.totalGlobalMem >> 20);
    return PARPRIM_OK;
}

constexpr pp_device device = {
    .running = running,
    .locate = locate,
    .locate_captured = locate_captured,
    .trim = trim,
    .enter = enter,
    .leave = leave,
    .finish = finish,
    .wait = wait,
    .store = store,
    .prefetch = prefetch,
    .allocate = allocate,
    .release = release,
    .take_scratch = take_scratch,
    .return_scratch = return_scratch,
};

constexpr pp_backend backend = {
    .device = &device,
    .describe = describe,
    .copy = copy,
    .reduce = reduce,
    .scan = scan,
    .counts_to_offsets = counts_to_offsets,
    .sort = sort,
    .argsort = argsort,
    .segmented_sort = sort,
    .segmented_reduce = segmented_reduce,
    .segmented_scan = segmented_scan,
};

} // namespace
} // namespace pp

extern "C" PARPRIM_API const pp_backend *parprim_cuda_backend(const char *version)
{
    return std::strcmp(version, PP_VERSION) == 0 ? &pp::backend : nullptr;
}
