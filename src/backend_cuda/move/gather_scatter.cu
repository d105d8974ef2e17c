// parprim_gather and parprim_scatter, of values of any size. A bad index leaves the output
// untouched, unless those are skipped, which skipping.cu does.
//
// So there are two launches: one validates the indices, and the other moves the values with
// coalesced accesses (device/words.cuh). Validation goes from the last indices to the first, so
// that the move finds the first ones in L2. It also notes which blocks' ranges hold consecutive
// indices, as a nearly sorted array's permutation does, and the move does not read those again.
#include "backend_cuda/common/grid_reduce.cuh"
#include "backend_cuda/common/validate_indices.cuh"
#include "backend_cuda/device/block_ranges.cuh"
#include "backend_cuda/device/operators.cuh"
#include "backend_cuda/device/words.cuh"
#include "backend_cuda/move/skipping.cuh"
#include "backend_cuda/slots.h"

namespace pp
{
namespace
{

constexpr int block_threads = reduce_threads;
constexpr int resident_blocks = 4; // with more, the loads in flight would be spilled
// Up to this many indices, it is quicker for each block to validate all than to launch twice.
constexpr int64_t most_self_validated = 1 << 14;

using FirstBad = GridReduce<Least<uint64_t>>;

// Indices that count up by one, as a shift from their positions. The sum wraps around.
template <class Index>
struct Consecutive {
    static constexpr Index uneven = ~Index(0) / 2; // a shift that stands for any other indices

    Index shift;

    PP_DEVICE Index operator[](int64_t position) const { return Index(position) + shift; }
};

template <class Index>
struct IndexValidation {
    BlockRanges<Index> ranges;
    IndexBounds<Index> bounds;
    FaultSink sink;
    bool *passed;  // the first kernel's verdict; null if there is no such kernel
    Index *shifts; // of each range

    // The position of this thread's first vector with a bad index. Calls visit(index, position).
    template <class Visit>
    PP_DEVICE uint64_t find_bad(int64_t range, Visit visit) const
    {
        uint64_t first_bad = none_bad;
        ranges.for_each(range, [&](auto vector, uint64_t position) {
#pragma unroll
            for (int i = 0; i < vector.width; i++)
                visit(vector.items[i], position + i);
            if (!bounds.has_all(vector))
                first_bad = min(first_bad, position);
        });
        return first_bad;
    }

    // For one thread of a call.
    PP_DEVICE void report_from(int64_t position) const
    {
        bounds.report_from(sink, ranges.array, position);
    }

    // For all threads of the move kernel.
    PP_DEVICE bool await_verdict() const
    {
        if (passed) {
            await_previous_kernel();
            return *passed;
        }
        if (!__syncthreads_or(find_bad(0, [](Index, int64_t) {}) != none_bad))
            return true;
        if (blockIdx.x == 0 && threadIdx.x == 0)
            report_from(0);
        return false;
    }

    // The shift of the indices from `first` to `last`, which lie in at most two ranges. For use
    // after the verdict.
    PP_DEVICE Consecutive<Index> between(int64_t first, int64_t last) const
    {
        if (!passed)
            return {Consecutive<Index>::uneven};
        const Index shift = shifts[ranges.range_of(first)];
        return {shift == shifts[ranges.range_of(last)] ? shift : Consecutive<Index>::uneven};
    }
};

template <class Index>
__global__ void __launch_bounds__(block_threads)
    validate_kernel(const IndexValidation<Index> validation, const FirstBad reduce)
{
    release_next_kernel();
    const int64_t range = gridDim.x - 1 - blockIdx.x, start = validation.ranges.start_of(range);
    const Consecutive<Index> expected = {Index(validation.ranges.array[start] - start)};
    Index differences = 0;
    uint64_t first_bad = validation.find_bad(
        range, [&](Index index, int64_t position) { differences |= index ^ expected[position]; });
    const bool is_uneven = __syncthreads_or(differences != 0);
    if (threadIdx.x == 0)
        validation.shifts[range] = is_uneven ? expected.uneven : expected.shift;

    if (!reduce(first_bad) || threadIdx.x != 0)
        return;
    *validation.passed = first_bad == none_bad;
    if (first_bad != none_bad)
        validation.report_from(first_bad);
}

template <class Word, class Division>
struct Move {
    using Batch = WordBatch<block_threads, sizeof(Word) < 8 ? 8 : 4, Division>;

    const Word *in;
    Word *out;
    Division words;
    int64_t word_count;
    int skew; // the first block starts this far before the first word
};

template <class Job, class Index, bool Scatters>
__global__ void __launch_bounds__(block_threads, resident_blocks)
    move_kernel(const Job job, const IndexValidation<Index> validation)
{
    using Batch = typename Job::Batch;
    static_assert(Batch::capacity <= BlockRanges<Index>::step * BlockRanges<Index>::width);
    const Batch batch(job.words, int64_t(blockIdx.x) * Batch::capacity - job.skew, 0,
                      job.word_count);
    // Both are read before either is used, so that the two waits overlap.
    const bool has_passed = validation.await_verdict();
    const Consecutive<Index> consecutive =
        validation.between(batch.first_value(), batch.last_value());
    if (!has_passed)
        return;
    if (consecutive.shift != consecutive.uneven)
        batch.template move<Scatters>(job.in, job.out, consecutive, validation.bounds.base);
    else
        batch.template move<Scatters>(job.in, job.out, validation.ranges.array,
                                      validation.bounds.base);
}

template <class Index>
parprim_status start_validation(Session &session, IndexValidation<Index> &validation)
{
    FirstBad reduce;
    PP_TRY(prepare_grid_reduce(session, reduce, validation.ranges.count, [&](Layout &layout) {
        validation.passed = layout.add<bool>(1);
        validation.shifts = layout.add<Index>(validation.ranges.count);
    }));
    return launch(session, validate_kernel<Index>, {validation.ranges.count, block_threads},
                  validation, reduce);
}

template <class Word, class Index, class Division>
parprim_status run(Session &session, const pp_move_args &args, const Division &words)
{
    using Job = Move<Word, Division>;
    Word *const out = static_cast<Word *>(args.out);
    const Job job = {static_cast<const Word *>(args.in), out, words, args.index.n * words.per_value,
                     store_skew(out)};
    const int64_t blocks = ceil_div(job.skew + job.word_count, Job::Batch::capacity);
    const bool validates_itself =
        args.index.n <= most_self_validated && blocks <= session.gpu->multiprocessors;

    IndexValidation<Index> validation = {
        {args.index.data, args.index.n, validates_itself ? 1 : FirstBad::partials_per_step},
        bounds_of<Index>(args.index)};
    PP_TRY(session.fault_sink(validation.sink));
    pp_note_method(session.call,
                   validates_itself ? "validation in each block" : "validation kernel");
    if (!validates_itself)
        PP_TRY(start_validation(session, validation));
    return launch(session,
                  args.scatters ? move_kernel<Job, Index, true> : move_kernel<Job, Index, false>,
                  {blocks, block_threads, validates_itself ? Start::in_order : Start::early}, job,
                  validation);
}

} // namespace

parprim_status move(pp_call *call, const pp_move_args *args)
{
    Session &session = Session::enqueuing(call);
    if (args->index.skips_outside) {
        PP_TRY(session.prefer_polling());
        return move_inside(session, *args);
    }
    const Words words(args->in, args->out, args->value_size);
    const auto run_divided = [&](auto division) {
        return with_word(words.size, [&](auto word) {
            return pp_type_size(args->index.type) == 4
                       ? run<decltype(word), uint32_t>(session, *args, division)
                       : run<decltype(word), uint64_t>(session, *args, division);
        });
    };
    return words.per_value == 1 ? run_divided(SingleWords()) : run_divided(words);
}

} // namespace pp
