// What the module keeps for each CUDA context. It is made on first use and never destroyed, so
// that calls from exit handlers find it whole.
#pragma once

#include <atomic>
#include <mutex>

#include "backend_cuda/device/records.h"
#include "backend_cuda/runtime/code.h"
#include "backend_cuda/runtime/driver.h"

namespace pp
{

class BlockCache;
class StreamFaults;

// Memory that one blocking call borrows, so that a small call allocates and clears nothing.
struct Workspace {
    static constexpr size_t scratch_bytes = 512 << 10;
    static constexpr int most_counters = 32;
    struct Pinned {
        TaggedValue result[16]; // for a number, or for the largest item of an operator
        unsigned long long counters[most_counters]; // where a kernel leaves them for the host
        FaultBox faults;
        unsigned finished_tag; // of the last call that polled for its end
    } * pinned;
    char *scratch;
    // Both are on the device, and a kernel that uses them leaves them at zero.
    unsigned long long *counters;
    unsigned *finished_blocks;
    unsigned result_tag; // differs from one result to the next
    bool is_clear;       // false at first, and after a call that CUDA failed
    Workspace *next_idle;

    unsigned next_tag() { return result_tag = result_tag % UINT32_MAX + 1; }
};

// A ring of pinned buffers, through which large copies to and from pageable memory are staged.
struct StagingRing {
    static constexpr int buffers = 4;
    // Each chunk wakes a team of cores, and smaller ones do not repay that.
    static constexpr size_t buffer_bytes = 8 << 20;
    char *memory;
    cudaEvent_t idle[buffers];
    StagingRing *next_idle;

    ~StagingRing();
};

// Allocating and freeing managed memory takes far longer than summing a small block, so such blocks
// are kept for reuse, in classes of powers of two. That holds at most 32 MiB.
struct IdleManaged {
    static constexpr int smallest_class = 8, largest_class = 20, blocks_per_class = 16;
    CUdeviceptr blocks[largest_class + 1][blocks_per_class];
    int counts[largest_class + 1];
};

struct Gpu {
    unsigned long long context_id;
    CUcontext context;
    int device;
    StreamFaults *stream_faults;
    Gpu *next;
    std::atomic<bool> has_had_async_calls, is_retained;

    // False after a device reset, which ends the context.
    bool is_alive() const;

    // Makes the context fit to launch kernels, and sets the members below. It must be current.
    cudaError_t prepare();
    int multiprocessors, max_dynamic_shared_bytes;
    bool overlaps_launches; // it has programmatic dependent launch
    bool copies_tensors;    // with the tensor memory accelerator
    bool prefetches;        // managed memory
    size_t most_kept_bytes; // of scratch, between calls
    std::atomic<cudaMemPool_t> pool;
    std::atomic<BlockCache *> block_cache; // in place of the pool

    cudaError_t load(uint64_t family);
    std::atomic<uint64_t> loaded_families;

    // The driver's handle of a kernel that is loaded.
    cudaError_t find_function(const void *kernel, CUfunction &function);

    std::mutex mutex; // guards the three lists, and is never held while CUDA is called
    Workspace *idle_workspaces;
    StagingRing *idle_rings;
    IdleManaged idle_managed;

    template <class T>
    T *take_idle(T *&list)
    {
        const std::lock_guard<std::mutex> lock(mutex);
        T *const item = list;
        if (item)
            list = item->next_idle;
        return item;
    }

    template <class T>
    void put_idle(T *&list, T *item)
    {
        const std::lock_guard<std::mutex> lock(mutex);
        item->next_idle = list;
        list = item;
    }

  private:
    std::mutex preparing, loading;
    std::atomic<bool> is_prepared;
    cudaError_t missing_code;

    // The runtime's own search adds about 0.15 us to each launch. The first kernel to reach a slot
    // keeps it, so a reader needs no lock.
    struct KnownFunction {
        std::atomic<const void *> kernel;
        std::atomic<CUfunction> function;
    } known_functions[1021];
};

// The state of the current context, which is given, made if need be.
cudaError_t find_gpu(CUcontext context, Gpu *&gpu);

// The newest state. Each links to the one before it.
Gpu *all_gpus();

// Whether an error says that the module has no code that the GPU can run.
bool means_no_code(cudaError_t error);

} // namespace pp
