/* The places whose memory comes from CUDA: device, pinned, and managed memory that was last
 * written by the host or by the device. */
#include "cuda_check.h"
#include "place.h"
#include "task.h"

#include <algorithm>

namespace bench
{
namespace
{

constexpr int block_threads = 256, max_blocks = 4096;

__device__ unsigned long long task_sum;

template <class Function>
__global__ void sum_task(int64_t n, Function function)
{
    unsigned long long sum = 0;
    const int64_t stride = int64_t(gridDim.x) * block_threads;
    for (int64_t i = blockIdx.x * block_threads + threadIdx.x; i < n; i += stride)
        sum += function(i);
    for (int distance = 16; distance > 0; distance /= 2)
        sum += __shfl_down_sync(~0u, sum, distance);
    if (threadIdx.x % 32 == 0 && sum != 0)
        atomicAdd(&task_sum, sum);
}

struct Launch {
    int64_t n;

    template <class Function>
    void operator()(const Function &function) const
    {
        const int blocks = int(std::min<int64_t>(n / block_threads + 1, max_blocks));
        sum_task<<<blocks, block_threads>>>(n, function);
    }
};

void *cuda_allocate(parprim_memory kind, size_t bytes)
{
    void *block = nullptr;
    switch (kind) {
    case PARPRIM_MEM_PINNED: check(cudaMallocHost(&block, bytes)); break;
    case PARPRIM_MEM_MANAGED: check(cudaMallocManaged(&block, bytes)); break;
    default: check(cudaMalloc(&block, bytes));
    }
    return block;
}

/* Work that uses the block may still be queued. A fault in it shows at the next check. */
void cuda_release(parprim_memory kind, void *block)
{
    cudaDeviceSynchronize();
    kind == PARPRIM_MEM_PINNED ? cudaFreeHost(block) : cudaFree(block);
}

class DevicePlace : public Place
{
  public:
    using Place::Place;

    uint64_t run(int64_t n, const Task &task) override
    {
        uint64_t sum = 0;
        check(cudaMemcpyToSymbol(task_sum, &sum, sizeof sum));
        std::visit(Launch{n}, task.function);
        check(cudaGetLastError());
        check(cudaMemcpyFromSymbol(&sum, task_sum, sizeof sum));
        return sum;
    }

    void copy(void *to, const void *from, size_t bytes) override
    {
        finish(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault));
    }

    void *allocate(size_t bytes) override { return cuda_allocate(kind, bytes); }
    void release(void *block) override { cuda_release(kind, block); }
};

class CudaHostPlace : public HostPlace
{
  public:
    using HostPlace::HostPlace;

    void *allocate(size_t bytes) override { return cuda_allocate(kind, bytes); }
    void release(void *block) override { cuda_release(kind, block); }
};

} // namespace

Place &device_place()
{
    static DevicePlace place(PARPRIM_MEM_DEVICE);
    return place;
}

Place &pinned_place()
{
    static CudaHostPlace place(PARPRIM_MEM_PINNED);
    return place;
}

Place &managed_on_host()
{
    static CudaHostPlace place(PARPRIM_MEM_MANAGED);
    return place;
}

Place &managed_on_device()
{
    static DevicePlace place(PARPRIM_MEM_MANAGED);
    return place;
}

} // namespace bench
