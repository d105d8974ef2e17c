#include "backend_cuda/runtime/locate.h"

#include <pthread.h>

#include <algorithm>
#include <iterator>
#include <map>
#include <memory>
#include <mutex>

#include "backend_cuda/runtime/code.h"
#include "backend_cuda/runtime/driver.h"

namespace pp
{
namespace
{

constexpr pp_place pageable = {PARPRIM_MEM_HOST, -1};

// By start, highest first. Never destroyed, so that exit handlers find it.
auto &given_blocks = *new std::map<uintptr_t, GivenBlock, std::greater<>>;
std::mutex given_blocks_mutex;
const int watches_forks =
    pthread_atfork([] { given_blocks_mutex.lock(); }, [] { given_blocks_mutex.unlock(); },
                   [] { given_blocks_mutex.unlock(); });

pp_place recall_block(CUdeviceptr address, size_t &extent)
{
    const std::lock_guard<std::mutex> lock(given_blocks_mutex);
    const auto found = given_blocks.lower_bound(address);
    if (found == given_blocks.end() || address - found->first >= found->second.bytes)
        return pageable;
    extent = found->second.bytes - (address - found->first);
    return found->second.place;
}

// The driver's answers about an address.
struct Attributes {
    CUdeviceptr address;
    unsigned type;               // 0 for pageable memory, and then the rest mean nothing
    unsigned is_managed, access; // `access` and `on_device` are for the current context
    int device;
    CUdeviceptr on_device, range_start, mapping_start;
    size_t range_bytes, mapping_bytes;
    void *on_host;
    CUcontext context;
    CUmemoryPool pool;

    CUresult read(bool beyond_type)
    {
        CUpointer_attribute names[] = {
            CU_POINTER_ATTRIBUTE_MEMORY_TYPE,       CU_POINTER_ATTRIBUTE_IS_MANAGED,
            CU_POINTER_ATTRIBUTE_ACCESS_FLAGS,      CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
            CU_POINTER_ATTRIBUTE_DEVICE_POINTER,    CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,
            CU_POINTER_ATTRIBUTE_MAPPING_BASE_ADDR, CU_POINTER_ATTRIBUTE_RANGE_SIZE,
            CU_POINTER_ATTRIBUTE_MAPPING_SIZE,      CU_POINTER_ATTRIBUTE_HOST_POINTER,
            CU_POINTER_ATTRIBUTE_CONTEXT,           CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE};
        void *answers[] = {&type,          &is_managed,  &access,        &device,
                           &on_device,     &range_start, &mapping_start, &range_bytes,
                           &mapping_bytes, &on_host,     &context,       &pool};
        return driver()->cuPointerGetAttributes(beyond_type ? std::size(names) : 1, names, answers,
                                                address);
    }

    // Memory that the program maps itself, with cuMemMap, belongs to no context or pool.
    bool may_be_mapped_by_hand() const { return !context && !pool && !is_managed; }

    // For such memory the range is all that was reserved, and each mapping has rights of its own.
    size_t extent() const
    {
        const auto rest_of = [&](CUdeviceptr start, size_t bytes) -> size_t {
            return address - start < bytes ? bytes - (address - start) : PTRDIFF_MAX;
        };
        const size_t in_range = rest_of(range_start, range_bytes);
        return may_be_mapped_by_hand() ? std::min(in_range, rest_of(mapping_start, mapping_bytes))
                                       : in_range;
    }
};

uint8_t denied_by(unsigned long long access)
{
    if (access == CU_MEM_ACCESS_FLAGS_PROT_READWRITE)
        return 0;
    return access == CU_MEM_ACCESS_FLAGS_PROT_READ ? PP_NO_WRITE : PP_NO_ACCESS;
}

unsigned long long granted_access(CUdeviceptr address, CUmemLocation to)
{
    unsigned long long access;
    return driver()->cuMemGetAccess(&access, &to, address) == CUDA_SUCCESS ? access : 0;
}

bool is_mapped_by_hand(CUdeviceptr address)
{
    CUmemGenericAllocationHandle handle;
    if (driver()->cuMemRetainAllocationHandle(&handle, reinterpret_cast<void *>(address)))
        return false;
    driver()->cuMemRelease(handle);
    return true;
}

// Memory that is mapped by hand belongs to the GPU with the most rights to it, if possible
// `likely`.
pp_place place_by_rights(CUdeviceptr address, int likely)
{
    const auto place_on = [&](int device) -> pp_place {
        return {PARPRIM_MEM_DEVICE, int16_t(device),
                denied_by(granted_access(address, {CU_MEM_LOCATION_TYPE_DEVICE, device}))};
    };
    pp_place best = place_on(likely);
    int count = 0;
    if (best.denied)
        driver()->cuDeviceGetCount(&count);
    for (int device = 0; device < count; device++)
        if (const pp_place other = place_on(device); other.denied < best.denied)
            best = other;
    // The driver tells of no rights to other memory without a context, such as a graph's.
    if (best.denied == PP_NO_ACCESS && !is_mapped_by_hand(address))
        best.denied = 0;
    return best;
}

bool is_read_only_on_host([[maybe_unused]] const Attributes &memory)
{
#if CUDA_VERSION >= 12020
    return memory.on_host && memory.may_be_mapped_by_hand() &&
           granted_access(memory.address, {CU_MEM_LOCATION_TYPE_HOST}) ==
               CU_MEM_ACCESS_FLAGS_PROT_READ;
#else
    return false;
#endif
}

pp_place place_in_host_memory(const Attributes &memory)
{
    const bool is_read_only = is_read_only_on_host(memory);
    if (is_read_only || !memory.on_host) {
        CUdevice likely = std::max(memory.device, 0);
        driver()->cuCtxGetDevice(&likely);
        pp_place place = place_by_rights(memory.address, likely);
        // Between two host mappings the driver copies with the CPU, which would fault.
        place.denied |= is_read_only ? PP_NO_UPLOAD : 0;
        if (!is_read_only || !(place.denied & PP_NO_READ))
            return place;
    }
    // Some systems map registered memory to another address on the GPU.
    return {PARPRIM_MEM_PINNED, int16_t(memory.device),
            memory.on_device == memory.address ? denied_by(memory.access) : uint8_t(PP_NO_ACCESS)};
}

// Without concurrent access, the CPU faults on any managed page while any kernel runs.
pp_place place_in_managed_memory(const Attributes &memory)
{
    int concurrent = 0;
    driver()->cuDeviceGetAttribute(&concurrent, CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS,
                                   memory.device);
    return {concurrent ? PARPRIM_MEM_MANAGED : PARPRIM_MEM_DEVICE, int16_t(memory.device)};
}

pp_place locate_address(CUdeviceptr address, size_t &extent)
{
    // All the answers take half as long again as the type alone, which would slow a small call on
    // the CPU. Two questions would slow one on the GPU. So the last address tells which to expect.
    thread_local bool expects_known = false;
    Attributes memory = {address};
    if (!driver() || memory.read(expects_known) ||
        (memory.type && !expects_known && memory.read(true)))
        return recall_block(address, extent);
    expects_known = memory.type;
    if (!memory.type)
        return pageable;

    extent = memory.extent();
    if (memory.is_managed)
        return place_in_managed_memory(memory);
    if (memory.type == CU_MEMORYTYPE_HOST)
        return place_in_host_memory(memory);
    if (memory.may_be_mapped_by_hand())
        return place_by_rights(address, memory.device);
    return {PARPRIM_MEM_DEVICE, int16_t(memory.device)};
}

// The graph into which the stream is being captured, or null.
cudaGraph_t graph_under_capture(cudaStream_t stream)
{
    CUcontext context;
    CUstreamCaptureStatus capture;
    // Without a current context, a runtime call would make one.
    if (!driver() || driver()->cuCtxGetCurrent(&context) || !context ||
        driver()->cuStreamIsCapturing(stream, &capture) ||
        capture != CU_STREAM_CAPTURE_STATUS_ACTIVE)
        return nullptr;
    const RelaxedCapture relaxed;
    cudaStreamCaptureStatus status;
    cudaGraph_t graph;
    return start_runtime() || cudaStreamGetCaptureInfo(stream, &status, nullptr, &graph) ? nullptr
                                                                                         : graph;
}

} // namespace

pp_place locate(const void *ptr, size_t *extent)
{
    size_t unwanted;
    return locate_address(CUdeviceptr(ptr), extent ? *extent : unwanted);
}

// Such a block has an address but no memory until its graph runs, so the driver does not know it.
pp_place locate_captured(void *stream, const void *ptr, size_t *extent)
{
    const cudaGraph_t graph = graph_under_capture(static_cast<cudaStream_t>(stream));
    size_t count;
    if (!graph || cudaGraphGetNodes(graph, nullptr, &count))
        return pageable;

    const std::unique_ptr<cudaGraphNode_t[]> nodes(new (std::nothrow) cudaGraphNode_t[count]);
    if (!nodes || !count || cudaGraphGetNodes(graph, nodes.get(), &count))
        return pageable;
    // A graph may reuse an address, so the longest block at it counts.
    pp_place place = pageable;
    *extent = 0;
    while (count--) {
        cudaGraphNodeType type;
        cudaMemAllocNodeParams block;
        if (cudaGraphNodeGetType(nodes[count], &type) || type != cudaGraphNodeTypeMemAlloc ||
            cudaGraphMemAllocNodeGetParams(nodes[count], &block))
            continue;
        if (const size_t offset = uintptr_t(ptr) - uintptr_t(block.dptr); offset < block.bytesize) {
            place = {PARPRIM_MEM_DEVICE, int16_t(block.poolProps.location.id)};
            *extent = std::max(*extent, block.bytesize - offset);
        }
    }
    return place;
}

void remember_block(const void *start, const GivenBlock &block)
{
    const std::lock_guard<std::mutex> lock(given_blocks_mutex);
    given_blocks[uintptr_t(start)] = block;
}

GivenBlock forget_block(const void *start)
{
    const std::lock_guard<std::mutex> lock(given_blocks_mutex);
    const auto node = given_blocks.extract(uintptr_t(start));
    return node ? node.mapped() : GivenBlock{};
}

} // namespace pp
