// Fill with a value of any size. The array's aligned vectors repeat with some period, so a thread
// puts one together byte by byte, and stores it at a multiple of that period.
#include <cstring>
#include <numeric>

#include "backend_cuda/companions/vectors.cuh"
#include "backend_cuda/slots.h"

namespace pp
{
namespace
{

constexpr int block_threads = 256;
constexpr int thread_vectors = 4;           // enough to repay putting one together
constexpr size_t most_carried_bytes = 1024; // more would slow every launch

struct Fill {
    Lines<uint8_t> out;
    int64_t stride; // in vectors
    size_t value_size;
    const uint8_t *address; // of the value, if it is not carried
    uint8_t carried[most_carried_bytes];
};

__global__ void __launch_bounds__(block_threads) fill_kernel(const __grid_constant__ Fill fill)
{
    const int64_t own = int64_t(blockIdx.x) * block_threads + threadIdx.x;
    if (own >= fill.stride)
        return;

    // One stride on is the same place in the value, and never before the array.
    const uint8_t *const value = fill.address ? fill.address : fill.carried;
    size_t at = ((own + fill.stride) * vector_bytes - fill.out.begin) % fill.value_size;
    Vector<uint8_t> vector;
#pragma unroll
    for (uint8_t &byte : vector.items) {
        byte = value[at];
        at = at + 1 == fill.value_size ? 0 : at + 1;
    }
#pragma unroll 1
    for (int64_t index = own; index < fill.out.vectors(); index += fill.stride)
        fill.out.store(index, vector);
}

parprim_status repeat(const Session &session, void *out, int64_t n, pp_given given, size_t size)
{
    Fill fill = {{out, int64_t(n * size)}, 0, size};
    if (given.on_host)
        std::memcpy(fill.carried, given.value, size);
    else
        fill.address = static_cast<const uint8_t *>(given.value);

    const int64_t vectors = fill.out.vectors();
    const int64_t period = std::lcm(size, size_t(line_bytes)) / vector_bytes;
    fill.stride = ceil_div(vectors, thread_vectors * period) * period;
    return launch(session, fill_kernel,
                  {ceil_div(std::min(fill.stride, vectors), block_threads), block_threads}, fill);
}

// A copy from pageable memory could be neither left running nor captured.
parprim_status write_first(const Session &session, char *out, const char *value, size_t size)
{
    if (!session.call->async)
        return copy(session.call, out, value, size);
    for (size_t at = 0; at < size; at += most_carried_bytes)
        PP_TRY(repeat(session, out + at, 1, {value + at, true},
                      std::min(size - at, most_carried_bytes)));
    return PARPRIM_OK;
}

} // namespace

parprim_status fill(pp_call *call, const pp_fill_args *args)
{
    const Session &session = Session::enqueuing(call);
    const size_t size = args->value_size;
    if (!args->given.on_host || size <= most_carried_bytes)
        return repeat(session, args->out, args->n, args->given, size);

    char *const out = static_cast<char *>(args->out);
    PP_TRY(write_first(session, out, static_cast<const char *>(args->given.value), size));
    return args->n > 1 ? repeat(session, out + size, args->n - 1, {out, false}, size) : PARPRIM_OK;
}

} // namespace pp
