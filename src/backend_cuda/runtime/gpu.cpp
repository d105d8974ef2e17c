#include "backend_cuda/runtime/gpu.h"

#include <algorithm>
#include <memory>

#include "backend_cuda/runtime/block_cache.h"
#include "backend_cuda/runtime/faults.h"

namespace pp
{
namespace
{

// Between calls, scratch keeps at most one part in this many of the GPU's memory.
constexpr size_t kept_memory_divisor = 4;
// No kernel that takes dynamic shared memory declares more than this beside it.
constexpr int static_shared_bytes = 2048;

std::atomic<Gpu *> newest;

// Contexts are told apart by id: after a device reset, the handle is the same and the memory gone.
Gpu *find(unsigned long long context_id)
{
    Gpu *gpu = all_gpus();
    while (gpu && gpu->context_id != context_id)
        gpu = gpu->next;
    return gpu;
}

// A green context has only some of its GPU's, and so may a client of MPS.
cudaError_t count_multiprocessors(Gpu &gpu)
{
    PP_CUDA_PASS(
        cudaDeviceGetAttribute(&gpu.multiprocessors, cudaDevAttrMultiProcessorCount, gpu.device));
#if CUDA_VERSION >= 12040
    CUdevResource own = {};
    if (driver()->cuCtxGetDevResource &&
        !driver()->cuCtxGetDevResource(gpu.context, &own, CU_DEV_RESOURCE_TYPE_SM) &&
        own.sm.smCount)
        gpu.multiprocessors = std::min(gpu.multiprocessors, int(own.sm.smCount));
#endif
    return cudaSuccess;
}

// The attribute is named from CUDA 12.3 on, and an older driver refuses it.
bool is_under_mps(const Gpu &gpu)
{
    constexpr int mps_enabled = 133;
    int is_enabled = 0;
    return !driver()->cuDeviceGetAttribute(&is_enabled, CUdevice_attribute(mps_enabled),
                                           gpu.device) &&
           is_enabled;
}

cudaError_t read_properties(Gpu &gpu)
{
    cudaFuncAttributes kernel;
    int driver_version, shared_bytes, concurrent_managed;
    PP_CUDA_PASS(cudaFuncGetAttributes(&kernel, runtime_code().any_kernel));
    PP_CUDA_PASS(cudaDriverGetVersion(&driver_version));
    // Graphs can hold such launches from driver 12.3 on.
    gpu.overlaps_launches = kernel.ptxVersion >= 90 && driver_version >= 12030;
    gpu.copies_tensors = kernel.ptxVersion >= 90;

    PP_CUDA_PASS(
        cudaDeviceGetAttribute(&shared_bytes, cudaDevAttrMaxSharedMemoryPerBlockOptin, gpu.device));
    gpu.max_dynamic_shared_bytes = shared_bytes - static_shared_bytes;
    PP_CUDA_PASS(cudaDeviceGetAttribute(&concurrent_managed, cudaDevAttrConcurrentManagedAccess,
                                        gpu.device));
    gpu.prefetches = concurrent_managed;

    size_t free_bytes, total_bytes;
    PP_CUDA_PASS(cudaMemGetInfo(&free_bytes, &total_bytes));
    // A client's limit on memory shows only in the free figure.
    gpu.most_kept_bytes = (is_under_mps(gpu) ? free_bytes : total_bytes) / kept_memory_divisor;
    return count_multiprocessors(gpu);
}

cudaError_t make_pool(Gpu &gpu)
{
    cudaMemPoolProps properties = {};
    properties.allocType = cudaMemAllocationTypePinned;
    properties.location = {cudaMemLocationTypeDevice, gpu.device};
    cudaMemPool_t pool;
    PP_CUDA_PASS(cudaMemPoolCreate(&pool, &properties));

    uint64_t kept = gpu.most_kept_bytes;
    int off = 0;
    cudaError_t error = cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &kept);
    // Otherwise the pool may reuse a block by making one stream wait for another.
    if (!error)
        error = cudaMemPoolSetAttribute(pool, cudaMemPoolReuseAllowInternalDependencies, &off);
    if (error)
        cudaMemPoolDestroy(pool);
    else
        gpu.pool = pool;
    return error;
}

// A pool and its memory outlive the context that made them, so a GPU's contexts share one.
cudaError_t provide_scratch(Gpu &gpu)
{
    static std::mutex sharing;
    const std::lock_guard<std::mutex> lock(sharing);
    for (const Gpu *other = all_gpus(); other && !gpu.pool; other = other->next)
        if (other->device == gpu.device)
            gpu.pool = other->pool.load();
    if (gpu.pool || gpu.block_cache)
        return cudaSuccess;

    int has_pools;
    PP_CUDA_PASS(cudaDeviceGetAttribute(&has_pools, cudaDevAttrMemoryPoolsSupported, gpu.device));
    if (has_pools)
        return make_pool(gpu);
    gpu.block_cache = new BlockCache;
    return cudaSuccess;
}

} // namespace

bool means_no_code(cudaError_t error)
{
    return error == cudaErrorNoKernelImageForDevice || error == cudaErrorInvalidDeviceFunction ||
           error == cudaErrorUnsupportedPtxVersion || error == cudaErrorJitCompilerNotFound ||
           error == cudaErrorJitCompilationDisabled;
}

bool Gpu::is_alive() const
{
    unsigned long long id;
    return driver()->cuCtxGetId(context, &id) == CUDA_SUCCESS && id == context_id;
}

cudaError_t Gpu::load(uint64_t family)
{
    const std::lock_guard<std::mutex> lock(loading);
    if (!(loaded_families & family))
        PP_CUDA_PASS(load_family(family));
    loaded_families |= family;
    return cudaSuccess;
}

cudaError_t Gpu::find_function(const void *kernel, CUfunction &function)
{
    KnownFunction &known = known_functions[uintptr_t(kernel) % std::size(known_functions)];
    if (known.kernel == kernel && (function = known.function))
        return cudaSuccess;
    PP_CUDA_PASS(cudaGetFuncBySymbol(&function, kernel));
    if (const void *none = nullptr; known.kernel.compare_exchange_strong(none, kernel))
        known.function = function;
    return cudaSuccess;
}

// Each step keeps what it has made, so after a failure the next call goes on from there.
cudaError_t Gpu::prepare()
{
    PP_CUDA_PASS(start_runtime());
    if (is_prepared)
        return cudaSuccess;
    const std::lock_guard<std::mutex> lock(preparing);
    if (is_prepared || missing_code)
        return missing_code;

    cudaError_t error = load(runtime_code().family);
    if (error || (error = read_properties(*this))) {
        missing_code = means_no_code(error) ? error : cudaSuccess;
        return error;
    }
    PP_CUDA_PASS(provide_scratch(*this));
    PP_CUDA_PASS(stream_faults->stock());
    is_prepared = true;
    return cudaSuccess;
}

Gpu *all_gpus()
{
    return newest.load(std::memory_order_acquire);
}

cudaError_t find_gpu(CUcontext context, Gpu *&gpu)
{
    unsigned long long id;
    PP_CUDA_PASS(driver()->cuCtxGetId(context, &id));
    if ((gpu = find(id)))
        return cudaSuccess;

    static std::mutex making;
    const std::lock_guard<std::mutex> lock(making);
    if ((gpu = find(id)))
        return cudaSuccess;
    auto fresh = std::make_unique<Gpu>();
    PP_CUDA_PASS(driver()->cuCtxGetDevice(&fresh->device));
    fresh->context_id = id;
    fresh->context = context;
    fresh->stream_faults = new StreamFaults;
    fresh->next = all_gpus();
    newest.store(gpu = fresh.release(), std::memory_order_release);
    return cudaSuccess;
}

} // namespace pp
