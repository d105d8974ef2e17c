#include "backend_cuda/runtime/session.h"

#include <chrono>
#include <cstring>
#include <type_traits>

#include "backend_cuda/runtime/faults.h"

namespace pp
{
namespace
{

// Polling pinned memory sees a result about 2 us before a synchronise returns. After this long
// that no longer matters, and the synchronise can sleep and see errors.
constexpr std::chrono::microseconds longest_poll{500};

// False if that did not happen in time.
template <class Condition>
bool poll_until(Condition condition)
{
    using Clock = std::chrono::steady_clock;
    const Clock::time_point deadline = Clock::now() + longest_poll;
    // Reading the clock takes longer than a poll.
    for (unsigned polls = 1; !condition(); polls++)
        if (polls % 256 == 0 && Clock::now() > deadline)
            return false;
    return true;
}

// The stream writes a tag after all that was enqueued, and after a fence.
bool poll_for_end(const Session &session)
{
    unsigned *const finished = &session.workspace->pinned->finished_tag;
    const unsigned tag = session.workspace->next_tag();
    return !driver()->cuStreamWriteValue32(session.stream, CUdeviceptr(finished), tag, 0) &&
           poll_until([&] { return __atomic_load_n(finished, __ATOMIC_ACQUIRE) == tag; });
}

// False until the kernel has published all `size` bytes.
bool read_result(const Workspace &workspace, uint64_t *words, size_t size)
{
    bool is_whole = true;
    for (size_t w = 0; w * sizeof *words < size; w++) {
        const TaggedValue &word = workspace.pinned->result[w];
        const uint64_t low = __atomic_load_n(&word.low, __ATOMIC_ACQUIRE);
        const uint64_t high = __atomic_load_n(&word.high, __ATOMIC_ACQUIRE);
        words[w] = high << 32 | uint32_t(low);
        is_whole &= low >> 32 == workspace.result_tag && high >> 32 == workspace.result_tag;
    }
    return is_whole;
}

// Makes what the workspace still lacks.
cudaError_t complete(Workspace &workspace, cudaStream_t stream)
{
    constexpr size_t zeroed_bytes =
        Workspace::most_counters * sizeof(*workspace.counters) + sizeof(unsigned);
    void *memory;
    if (!workspace.scratch) {
        PP_CUDA_PASS(cudaMalloc(&memory, Workspace::scratch_bytes + zeroed_bytes));
        workspace.scratch = static_cast<char *>(memory);
        workspace.counters =
            reinterpret_cast<unsigned long long *>(workspace.scratch + Workspace::scratch_bytes);
        workspace.finished_blocks =
            reinterpret_cast<unsigned *>(workspace.counters + Workspace::most_counters);
    }
    if (!workspace.pinned) {
        PP_CUDA_PASS(cudaMallocHost(&memory, sizeof(Workspace::Pinned)));
        workspace.pinned = static_cast<Workspace::Pinned *>(memory);
    }
    *workspace.pinned = {};
    PP_CUDA_PASS(cudaMemsetAsync(workspace.counters, 0, zeroed_bytes, stream));
    // The next call to have this workspace may be on another stream.
    PP_CUDA_PASS(cudaStreamSynchronize(stream));
    workspace.is_clear = true;
    return cudaSuccess;
}

// Refuses before CUDA does, since CUDA's refusal would also end the capture.
parprim_status refuse_wait(const Session &session, Capture capture)
{
    if (capture == Capture::none)
        return PARPRIM_OK;
    return session.check(capture == Capture::active ? cudaErrorStreamCaptureUnsupported
                                                    : cudaErrorStreamCaptureImplicit);
}

parprim_status collect_of_stream(const Session &session, Gpu &gpu)
{
    FaultBox faults = {};
    PP_TRY(session.check_late(gpu.stream_faults->take(session.stream, faults)));
    return collect(session.call, faults);
}

parprim_status wait_in_context(Session &session, Gpu &gpu)
{
    Capture capture;
    PP_TRY(session.check_late(session.contexts.to(gpu.context)));
    PP_TRY(session.check_late(read_capture(session.stream, capture)));
    PP_TRY(refuse_wait(session, capture));
    PP_TRY(session.check_late(cudaError_t(driver()->cuStreamSynchronize(session.stream))));
    return collect_of_stream(session, gpu);
}

} // namespace

cudaError_t read_capture(cudaStream_t stream, Capture &capture)
{
    CUstreamCaptureStatus status;
    const CUresult result = driver()->cuStreamIsCapturing(stream, &status);
    capture = Capture::elsewhere;
    if (result == CUDA_ERROR_STREAM_CAPTURE_IMPLICIT)
        return cudaSuccess;
    PP_CUDA_PASS(result);
    capture = status == CU_STREAM_CAPTURE_STATUS_NONE ? Capture::none : Capture::active;
    return cudaSuccess;
}

Session &Session::enqueuing(pp_call *call)
{
    Session &session = of(call);
    session.drained = false;
    if (call->async)
        session.gpu->has_had_async_calls.store(true, std::memory_order_relaxed);
    return session;
}

parprim_status Session::check(cudaError_t error) const
{
    if (!error)
        return PARPRIM_OK;
    has_failed = true;
    const auto fail = call->services->fail;
    switch (error) {
    case cudaErrorMemoryAllocation:
        if (may_have_written)
            return fail(call, PARPRIM_ERR_DEVICE,
                        "GPU %d ran out of memory part-way, and the arrays may be incomplete; "
                        "free some",
                        call->device);
        return fail(call, PARPRIM_ERR_MEMORY, "CUDA is out of memory; free some on GPU %d",
                    call->device);
    case cudaErrorStreamCaptureUnsupported:
        return fail(call, PARPRIM_ERR_ARGUMENT,
                    "policy.stream (%p) is being captured and this call must wait for it; make "
                    "it outside the capture or, for any call that takes no columns, set "
                    "PARPRIM_ASYNC and keep arrays and results in device or pinned memory",
                    call->stream);
    case cudaErrorStreamCaptureImplicit:
        return fail(call, PARPRIM_ERR_ARGUMENT,
                    "policy.stream is the default stream, which cannot be used while a blocking "
                    "stream is being captured; pass another stream, or capture on one made with "
                    "cudaStreamNonBlocking");
    case cudaErrorStreamCaptureInvalidated:
        return fail(call, PARPRIM_ERR_ARGUMENT,
                    "policy.stream (%p) is being captured and the capture has failed; end it",
                    call->stream);
    case cudaErrorInvalidResourceHandle:
        return fail(call, PARPRIM_ERR_ARGUMENT,
                    "policy.stream (%p) is not a stream of GPU %d; pass one of the data's GPU",
                    call->stream, call->device);
    default:
        return fail(call, PARPRIM_ERR_DEVICE,
                    "GPU %d failed with %s (%s), in this call, in work queued before it or, "
                    "under MPS, in another client",
                    call->device, cudaGetErrorName(error), cudaGetErrorString(error));
    }
}

parprim_status Session::check_late(cudaError_t error) const
{
    may_have_written |= error != cudaSuccess;
    return check(error);
}

// Only the last kernels of a call write its arrays, and they find their family loaded and their
// memory taken. So a call that lacks either has written nothing, whatever it has launched.
parprim_status Session::load_now(const CodeUnit &unit) const
{
    const cudaError_t error = gpu->load(unit.family);
    may_have_written &= !error;
    return check(error);
}

parprim_status Session::launch(CUfunction function, Grid grid, void **arguments) const
{
    CUlaunchAttribute early = {CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION};
    early.value.programmaticStreamSerializationAllowed = 1;
    const bool is_early = grid.start == Start::early && gpu->overlaps_launches;
    const CUlaunchConfig config = {unsigned(grid.blocks),
                                   unsigned(grid.rows),
                                   1,
                                   unsigned(grid.threads),
                                   1,
                                   1,
                                   unsigned(grid.shared_bytes),
                                   stream,
                                   &early,
                                   is_early};
    PP_TRY(check(cudaError_t(driver()->cuLaunchKernelEx(&config, function, arguments, nullptr))));
    may_have_written = true;
    return PARPRIM_OK;
}

cudaError_t Session::take_workspace()
{
    if (workspace)
        return cudaSuccess;
    Workspace *taken = gpu->take_idle(gpu->idle_workspaces);
    if (!taken)
        taken = new Workspace{};
    if (const cudaError_t error = taken->is_clear ? cudaSuccess : complete(*taken, stream)) {
        gpu->put_idle(gpu->idle_workspaces, taken);
        may_have_written = false;
        return error;
    }
    workspace = taken;
    return cudaSuccess;
}

parprim_status Session::fault_sink(FaultSink &sink)
{
    sink.function = call->function;
    if (!call->async) {
        PP_TRY(check(take_workspace()));
        sink.box = &workspace->pinned->faults;
        return PARPRIM_OK;
    }

    StreamFaults &faults = *gpu->stream_faults;
    const cudaError_t error = capture == Capture::active ? faults.box_for_graph(stream, sink.box)
                                                         : faults.box_for_call(stream, sink.box);
    // A call has its box before it writes, though it may have launched kernels on scratch.
    may_have_written &= !error;
    return check(error);
}

parprim_status Session::await_result(void *out, size_t size)
{
    uint64_t words[std::extent_v<decltype(Workspace::Pinned::result)>];
    if (!poll_until([&] { return read_result(*workspace, words, size); })) {
        PP_TRY(check_late(cudaStreamSynchronize(stream)));
        read_result(*workspace, words, size);
    }
    std::memcpy(out, words, size);
    drained = true;
    return PARPRIM_OK;
}

parprim_status Session::prefer_polling()
{
    if (call->async)
        return PARPRIM_OK;
    PP_TRY(check(take_workspace()));
    polls_for_end = true;
    return PARPRIM_OK;
}

parprim_status admit(pp_call *call)
{
    const Session &session = Session::of(call);
    const bool is_captured = call->async && session.capture == Capture::active;
    return is_captured ? PARPRIM_OK : refuse_wait(session, session.capture);
}

parprim_status finish(pp_call *call)
{
    Session &session = Session::of(call);
    if (session.drained)
        return PARPRIM_OK;
    PP_TRY(refuse_wait(session, session.capture));
    if (!session.polls_for_end || session.owes_pool_a_wait || !poll_for_end(session))
        PP_TRY(session.check_late(cudaError_t(driver()->cuStreamSynchronize(session.stream))));
    session.drained = true;
    session.owes_pool_a_wait = false;
    return session.workspace ? collect(call, session.workspace->pinned->faults) : PARPRIM_OK;
}

parprim_status wait(pp_call *call)
{
    PP_TRY(finish(call));
    Session &session = Session::of(call);
    PP_TRY(collect_of_stream(session, *session.gpu));
    if (session.was_given_device || !is_default(session.stream))
        return PARPRIM_OK;

    // Calls with this policy ran on their data's GPU, each of which has a default stream.
    for (Gpu *gpu = all_gpus(); gpu; gpu = gpu->next)
        if (gpu != session.gpu && gpu->has_had_async_calls && gpu->is_alive())
            PP_TRY(wait_in_context(session, *gpu));
    return PARPRIM_OK;
}

parprim_status wait_all(pp_call *call)
{
    const Session &session = Session::of(call);
    PP_TRY(refuse_wait(session, session.capture));
    return session.check_late(cudaError_t(driver()->cuCtxSynchronize()));
}

} // namespace pp
