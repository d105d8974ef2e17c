// The driver's API. It answers questions without starting CUDA, as any runtime call would, and it
// serves every call that launches no kernel. So those work even where the module's runtime cannot:
// on an older driver, on a GPU that the module has no code for, and on a GPU that is full.
#pragma once

#include <cuda.h>
#include <cuda_runtime.h>

#include "core/backend.h"

// Returns an error of the runtime or of the driver to the caller. The two number them alike.
#define PP_CUDA_PASS(expression)                                                                   \
    do {                                                                                           \
        if (const cudaError_t pp_error = cudaError_t(expression))                                  \
            return pp_error;                                                                       \
    } while (0)

// clang-format off
#define PP_DRIVER_FUNCTIONS(X)                                                                     \
    X(cuInit) X(cuDeviceGetCount) X(cuDeviceGetAttribute) X(cuModuleGetLoadingMode)                \
    X(cuModuleLoadData) X(cuModuleGetFunction) X(cuModuleUnload) X(cuFuncGetModule)                \
    X(cuFuncSetAttribute) X(cuLaunchKernelEx)                                                      \
    X(cuDevicePrimaryCtxGetState) X(cuDevicePrimaryCtxRetain) X(cuDevicePrimaryCtxRelease)         \
    X(cuCtxGetCurrent) X(cuCtxSetCurrent) X(cuCtxGetDevice) X(cuCtxGetId) X(cuCtxSynchronize)      \
    X(cuStreamGetCtx) X(cuStreamGetId) X(cuStreamIsCapturing) X(cuStreamSynchronize)               \
    X(cuThreadExchangeStreamCaptureMode) X(cuStreamWriteValue32) X(cuTensorMapEncodeTiled)         \
    X(cuEventCreate) X(cuEventDestroy) X(cuEventRecord) X(cuEventSynchronize)                      \
    X(cuMemAlloc) X(cuMemAllocManaged) X(cuMemFree) X(cuMemHostAlloc) X(cuMemFreeHost)             \
    X(cuMemGetInfo) X(cuMemPoolTrimTo) X(cuMemcpyAsync)                                            \
    X(cuPointerGetAttributes) X(cuMemGetAccess) X(cuMemRetainAllocationHandle) X(cuMemRelease)
// clang-format on

namespace pp
{

struct Driver {
#define PP_DRIVER_MEMBER(name) decltype(&::name) name;
    PP_DRIVER_FUNCTIONS(PP_DRIVER_MEMBER)
#undef PP_DRIVER_MEMBER

    // These are null before driver 12.4.
    CUresult (*cuModuleGetFunctionCount)(unsigned *count, CUmodule module);
    CUresult (*cuModuleEnumerateFunctions)(CUfunction *functions, unsigned count, CUmodule module);
    CUresult (*cuFuncLoad)(CUfunction function);
#if CUDA_VERSION >= 12040
    decltype(&::cuCtxGetDevResource) cuCtxGetDevResource;
#endif
};

// Loads the driver's library. Null if there is none of version 12 or later, and in a child that was
// forked after CUDA had started, which cannot use it.
const Driver *driver();
bool forked_after_start();

// The lowest GPU whose primary context is active, or -1.
int first_active_device();

bool running();

// While any thread captures a stream, CUDA by default refuses allocations and waits in all threads,
// and ends that capture. The module's own touch no captured stream, so it lifts that rule.
class RelaxedCapture
{
  public:
    RelaxedCapture() { begin(); }
    RelaxedCapture(const RelaxedCapture &) = delete;

    // Has an effect only if the thread's mode could not be changed so far.
    void begin()
    {
        has_begun = has_begun || !driver()->cuThreadExchangeStreamCaptureMode(&other_mode);
    }

    ~RelaxedCapture()
    {
        if (has_begun)
            driver()->cuThreadExchangeStreamCaptureMode(&other_mode);
    }

  private:
    CUstreamCaptureMode other_mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    bool has_begun = false;
};

// Gives the thread its context back in the end, if another was made current through this object.
class ContextSwitch
{
  public:
    ContextSwitch() = default;
    ContextSwitch(const ContextSwitch &) = delete;

    cudaError_t begin()
    {
        PP_CUDA_PASS(driver()->cuCtxGetCurrent(&callers));
        current = callers;
        return cudaSuccess;
    }

    cudaError_t to(CUcontext context)
    {
        if (context == current)
            return cudaSuccess;
        current = context;
        return cudaError_t(driver()->cuCtxSetCurrent(context));
    }

    ~ContextSwitch() { to(callers); }

    CUcontext callers = nullptr, current = nullptr;
};

} // namespace pp
