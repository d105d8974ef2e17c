// parprim_gather and parprim_scatter under SKIP_OUTSIDE, and parprim_permute.
//
// With nothing to validate, a move is one launch that reads each index once (device/words.cuh). A
// permute validates its indices first. Then it gathers each array in that way, and copies it back
// if the indices have passed.
#include "backend_cuda/move/skipping.cuh"

#include "backend_cuda/common/validate_indices.cuh"
#include "backend_cuda/device/vectors.cuh"
#include "backend_cuda/device/words.cuh"
#include "backend_cuda/slots.h"

namespace pp
{
namespace
{

constexpr int block_threads = 256, thread_loads = 4;

template <class Word, class Index, class Division, bool Scatters>
__global__ void __launch_bounds__(block_threads)
    move_kernel(const Word *in, Word *out, const Index *index, const IndexBounds<Index> bounds,
                const Division words, int64_t word_count, int skew)
{
    using Batch = WordBatch<warp_size, thread_loads, Division>;
    const int64_t warp = int64_t(blockIdx.x) * (blockDim.x / warp_size) + warp_id();
    if (const int64_t start = warp * Batch::capacity - skew; start < word_count)
        Batch(words, start, 0, word_count)
            .template move<Scatters>(in, out, index, bounds.base, bounds);
}

template <class Word, class Index, class Division>
parprim_status run(const Session &session, const pp_move_args &args, const Division &words)
{
    const Word *const in = static_cast<const Word *>(args.in);
    Word *const out = static_cast<Word *>(args.out);
    const int64_t word_count = args.index.n * words.per_value;
    const int skew = store_skew(out);
    // A multiprocessor makes about one random access a cycle, so a short array is spread over all.
    const int64_t warps = ceil_div(skew + word_count, warp_size * thread_loads);
    const int block_warps =
        std::clamp<int64_t>(warps / session.gpu->multiprocessors, 2, block_threads / warp_size);
    return launch(session,
                  args.scatters ? move_kernel<Word, Index, Division, true>
                                : move_kernel<Word, Index, Division, false>,
                  {ceil_div(warps, block_warps), block_warps * warp_size}, in, out,
                  static_cast<const Index *>(args.index.data), bounds_of<Index>(args.index), words,
                  word_count, skew);
}

// `from` is aligned, and has the bytes as far from its start as `out` has them from its origin.
__global__ void __launch_bounds__(block_threads)
    copy_back_kernel(const uint4 *from, const VectorOutput<uint8_t> out, const bool *passed)
{
    const int64_t first = int64_t(blockIdx.x) * block_threads * thread_loads + threadIdx.x;
    uint4 loaded[thread_loads];
#pragma unroll
    for (int i = 0; i < thread_loads; i++)
        loaded[i] = __ldcs(from + min(first + i * block_threads, out.vectors() - 1));
    if (!*passed)
        return;
#pragma unroll
    for (int i = 0; i < thread_loads; i++)
        out.store(first + i * block_threads, bit_cast<Vector<uint8_t>>(loaded[i]));
}

} // namespace

parprim_status move_inside(const Session &session, const pp_move_args &args)
{
    const Words words(args.in, args.out, args.value_size);
    const auto run_divided = [&](auto division) {
        return with_word(words.size, [&](auto word) {
            return pp_type_size(args.index.type) == 4
                       ? run<decltype(word), uint32_t>(session, args, division)
                       : run<decltype(word), uint64_t>(session, args, division);
        });
    };
    return words.per_value == 1 ? run_divided(SingleWords()) : run_divided(words);
}

parprim_status permute(pp_call *call, const pp_permute_args *args)
{
    static_assert(PP_SPARE_PADDING >= line_bytes + vector_bytes);
    Session &session = Session::enqueuing(call);
    bool *passed = args->passed;
    if (args->is_first)
        PP_TRY(validate_indices(session, args->index, passed));

    const VectorOutput<uint8_t> out(args->values, args->index.n * args->value_size);
    char *const gathered = static_cast<char *>(args->spare) + out.begin;
    PP_TRY(move_inside(session, {args->values, gathered, args->value_size, args->index}));
    return launch(session, copy_back_kernel,
                  {ceil_div(out.vectors(), block_threads * thread_loads), block_threads},
                  static_cast<const uint4 *>(args->spare), out, passed);
}

} // namespace pp
