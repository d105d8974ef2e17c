// Copies between any two kinds of memory. The driver stages pageable memory through a buffer that
// one core fills, at a fraction of the bus's speed. Large copies use a pinned staging ring instead:
// several cores fill one buffer while the others are on the bus.
//
// The driver refuses a copy that leaves the registered range in which it starts, or that writes to
// memory which was registered read-only. So a copy goes piece by piece, and the CPU writes those.
#include <algorithm>
#include <cstring>
#include <memory>

#include "backend_cuda/runtime/memory.h"
#include "backend_cuda/runtime/session.h"

namespace pp
{
namespace
{

// Below this, waking the other cores costs more than they save.
constexpr size_t smallest_staged_bytes = 2 << 20;
// A copy has at least this many chunks, so that the cores and the bus overlap.
constexpr size_t fewest_chunks = 4;
constexpr size_t page_bytes = 4096;

cudaError_t enqueue_copy(cudaStream_t stream, void *dst, const void *src, size_t bytes)
{
    return cudaError_t(driver()->cuMemcpyAsync(CUdeviceptr(dst), CUdeviceptr(src), bytes, stream));
}

cudaError_t drain(cudaStream_t stream)
{
    return cudaError_t(driver()->cuStreamSynchronize(stream));
}

// Whether earlier work on the stream may still write the pageable side of a copy.
enum class Pageable { in_use, ready };

struct Transfer {
    const Session &session;
    StagingRing &ring;
    char *dst;
    const char *src;
    size_t bytes, chunk_bytes;

    size_t chunks() const { return (bytes + chunk_bytes - 1) / chunk_bytes; }
    size_t start(size_t chunk) const { return chunk * chunk_bytes; }
    size_t size(size_t chunk) const { return std::min(chunk_bytes, bytes - start(chunk)); }
    cudaEvent_t idle(size_t chunk) const { return ring.idle[chunk % StagingRing::buffers]; }

    char *buffer(size_t chunk) const
    {
        return ring.memory + chunk % StagingRing::buffers * StagingRing::buffer_bytes;
    }

    cudaError_t enqueue(size_t chunk, void *to, const void *from) const
    {
        PP_CUDA_PASS(enqueue_copy(session.stream, to, from, size(chunk)));
        return cudaError_t(driver()->cuEventRecord(idle(chunk), session.stream));
    }

    void copy_on_host(size_t chunk, void *to, const void *from) const
    {
        session.call->services->copy_host(session.call, to, from, size(chunk));
    }
};

cudaError_t upload(const Transfer &transfer)
{
    for (size_t chunk = 0; chunk < transfer.chunks(); chunk++) {
        PP_CUDA_PASS(driver()->cuEventSynchronize(transfer.idle(chunk)));
        transfer.copy_on_host(chunk, transfer.buffer(chunk), transfer.src + transfer.start(chunk));
        PP_CUDA_PASS(
            transfer.enqueue(chunk, transfer.dst + transfer.start(chunk), transfer.buffer(chunk)));
    }
    return cudaSuccess;
}

cudaError_t download(const Transfer &transfer)
{
    size_t requested = 0;
    for (size_t chunk = 0; chunk < transfer.chunks(); chunk++) {
        for (; requested < std::min(transfer.chunks(), chunk + StagingRing::buffers); requested++)
            PP_CUDA_PASS(transfer.enqueue(requested, transfer.buffer(requested),
                                          transfer.src + transfer.start(requested)));
        PP_CUDA_PASS(driver()->cuEventSynchronize(transfer.idle(chunk)));
        transfer.copy_on_host(chunk, transfer.dst + transfer.start(chunk), transfer.buffer(chunk));
    }
    return cudaSuccess;
}

// Null if memory is short, and then the copy does without.
StagingRing *take_ring(Gpu &gpu)
{
    if (StagingRing *const ring = gpu.take_idle(gpu.idle_rings))
        return ring;
    std::unique_ptr<StagingRing> ring(new (std::nothrow) StagingRing{});
    void *memory;
    if (!ring ||
        driver()->cuMemHostAlloc(&memory, StagingRing::buffers * StagingRing::buffer_bytes, 0))
        return nullptr;
    ring->memory = static_cast<char *>(memory);
    for (cudaEvent_t &idle : ring->idle) {
        CUevent event;
        if (driver()->cuEventCreate(&event, CU_EVENT_DISABLE_TIMING))
            return nullptr;
        idle = event;
    }
    return ring.release();
}

cudaError_t copy_through_ring(const Session &session, StagingRing &ring, char *dst, const char *src,
                              size_t bytes, bool to_device, Pageable pageable)
{
    const size_t chunk_bytes =
        std::min(StagingRing::buffer_bytes, bytes / fewest_chunks / page_bytes * page_bytes);
    const Transfer transfer = {session, ring, dst, src, bytes, chunk_bytes};
    cudaError_t error = pageable == Pageable::in_use ? drain(session.stream) : cudaSuccess;
    if (!error)
        error = to_device ? upload(transfer) : download(transfer);
    // The ring must come back idle, after a failure too.
    const cudaError_t drained = drain(session.stream);
    session.gpu->put_idle(session.gpu->idle_rings, &ring);
    return error ? error : drained;
}

cudaError_t download_through_stack(cudaStream_t stream, char *dst, const char *src, size_t bytes)
{
    char buffer[32 << 10];
    for (size_t at = 0; at < bytes; at += sizeof(buffer)) {
        const size_t size = std::min(sizeof(buffer), bytes - at);
        PP_CUDA_PASS(enqueue_copy(stream, buffer, src + at, size));
        PP_CUDA_PASS(drain(stream));
        std::memcpy(dst + at, buffer, size);
    }
    return cudaSuccess;
}

// The ranges each lie in one piece.
cudaError_t copy_piece(const Session &session, char *dst, pp_place to, const char *src,
                       pp_place from, size_t bytes, Pageable pageable)
{
    const bool cpu_must_write = to.kind == PARPRIM_MEM_PINNED && to.denied;
    if (cpu_must_write && from.kind != PARPRIM_MEM_DEVICE) {
        PP_CUDA_PASS(drain(session.stream));
        session.call->services->copy_host(session.call, dst, src, bytes);
        return cudaSuccess;
    }
    const bool to_device = from.kind == PARPRIM_MEM_HOST && to.kind == PARPRIM_MEM_DEVICE;
    const bool to_host =
        from.kind == PARPRIM_MEM_DEVICE && (to.kind == PARPRIM_MEM_HOST || cpu_must_write);
    if ((to_device || to_host) && bytes >= smallest_staged_bytes && !session.call->async)
        if (StagingRing *const ring = take_ring(*session.gpu))
            return copy_through_ring(session, *ring, dst, src, bytes, to_device, pageable);
    return cpu_must_write ? download_through_stack(session.stream, dst, src, bytes)
                          : enqueue_copy(session.stream, dst, src, bytes);
}

// Moves on to the piece at `ptr`, and cuts `bytes` to it. What seems pageable after device memory
// is a hole in a sparse array, which the CPU must not touch either.
cudaError_t next_piece(const void *ptr, pp_place &place, size_t &bytes)
{
    const bool was_on_device = place.kind == PARPRIM_MEM_DEVICE;
    size_t extent = bytes;
    place = locate(ptr, &extent);
    bytes = std::min(bytes, extent);
    return was_on_device && place.kind == PARPRIM_MEM_HOST ? cudaErrorInvalidValue : cudaSuccess;
}

cudaError_t copy_pieces(const Session &session, char *dst, const char *src, size_t bytes,
                        Pageable pageable)
{
    pp_place to = {}, from = {};
    for (size_t at = 0, piece; at < bytes; at += piece) {
        piece = bytes - at;
        PP_CUDA_PASS(next_piece(dst + at, to, piece));
        PP_CUDA_PASS(next_piece(src + at, from, piece));
        PP_CUDA_PASS(copy_piece(session, dst + at, to, src + at, from, piece, pageable));
    }
    return cudaSuccess;
}

} // namespace

StagingRing::~StagingRing()
{
    for (const cudaEvent_t event : idle)
        if (event)
            driver()->cuEventDestroy(event);
    if (memory)
        driver()->cuMemFreeHost(memory);
}

parprim_status copy(pp_call *call, void *dst, const void *src, size_t bytes)
{
    const Session &session = Session::enqueuing(call);
    if (!call->has_pieces && (bytes < smallest_staged_bytes || call->async))
        return session.check_late(enqueue_copy(session.stream, dst, src, bytes));
    return session.check_late(copy_pieces(session, static_cast<char *>(dst),
                                          static_cast<const char *>(src), bytes, Pageable::in_use));
}

parprim_status upload_list(const Session &session, void *dst, const void *list, size_t bytes)
{
    return session.check_late(copy_pieces(session, static_cast<char *>(dst),
                                          static_cast<const char *>(list), bytes, Pageable::ready));
}

} // namespace pp
