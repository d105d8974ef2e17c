// Permutes values of any size in place, by a gather into the spare array and a copy back.
#include "backend_cuda/sort/indices.cuh"

namespace pp
{
namespace
{

constexpr int block_threads = 256, batch = 4, block_words = block_threads * batch;

// A thread for each word, so that the lanes on one value read it together. Without an index it is
// a plain copy.
template <class Word>
__global__ void gather_kernel(Word *dst, const Word *src, int64_t value_words, const void *index,
                              size_t index_size, int64_t n, const ValidatedOffsets validation)
{
    int64_t begin = 0, end = n * value_words;
    if (validation.offsets.data) {
        if (!validation.passed())
            return;
        begin = validation.offsets[0] * value_words;
        end = validation.offsets[validation.offsets.count] * value_words;
    }

    const int64_t block_first = begin + int64_t(blockIdx.x) * block_words,
                  first = block_first + threadIdx.x;
    // One long division serves all of a thread's words.
    const int64_t first_value = block_first / value_words, skipped = block_first % value_words;
    Word words[batch];
#pragma unroll
    for (int b = 0; b < batch; b++) {
        int64_t at = first + b * block_threads;
        if (at >= end)
            break;
        if (index) {
            const int64_t word = skipped + threadIdx.x + b * block_threads;
            const int64_t value =
                first_value + (value_words > block_words ? word >= value_words
                                                         : uint32_t(word) / uint32_t(value_words));
            const int64_t source = index_size == 4 ? static_cast<const uint32_t *>(index)[value]
                                                   : static_cast<const int64_t *>(index)[value];
            at += (source - value) * value_words;
        }
        words[b] = src[at];
    }
#pragma unroll
    for (int b = 0; b < batch; b++)
        if (first + b * block_threads < end)
            dst[first + b * block_threads] = words[b];
}

} // namespace

parprim_status permute(const Session &session, const Permutation &job,
                       const ValidatedOffsets &validated)
{
    const size_t unit_bits = job.value_size | uintptr_t(job.values) | sizeof(uint4);
    const auto move_as = [&](auto word) {
        using Word = decltype(word);
        Word *const values = static_cast<Word *>(job.values), *const spare =
                                                                  static_cast<Word *>(job.spare);
        const int64_t value_words = job.value_size / sizeof(Word);
        const Grid grid = {ceil_div(job.n * value_words, block_words), block_threads};
        PP_TRY(launch(session, gather_kernel<Word>, grid, spare, values, value_words, job.index,
                      job.index_size, job.n, validated));
        return launch(session, gather_kernel<Word>, grid, values, spare, value_words, nullptr,
                      job.index_size, job.n, validated);
    };
    const size_t unit = unit_bits & -unit_bits;
    return unit == sizeof(uint4) ? move_as(uint4()) : with_width(unit, move_as);
}

} // namespace pp
