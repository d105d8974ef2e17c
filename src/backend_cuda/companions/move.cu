// Gather and scatter. Nothing may be written before all indices are checked, so one kernel reads
// them and a second moves the values. The check ends at the front of the indices, where the move
// finds them in L2. It also notes the stretches that count up by one, as those of a nearly sorted
// array's permutation do, and the move does not read them again.
#include "backend_cuda/companions/sweep.cuh"
#include "backend_cuda/companions/words.cuh"
#include "backend_cuda/fold/operators.cuh"
#include "backend_cuda/slots.h"

namespace pp
{
namespace
{

constexpr int block_threads = sweep_threads;
constexpr int resident_blocks = 4; // with more, the loads in flight would be spilled
// Up to this many indices, it is quicker for each block to check all than to launch twice.
constexpr int64_t most_self_checked = 1 << 14;

using CheckJoin = Join<Least<uint64_t>>;
constexpr uint64_t none_bad = UINT64_MAX;

// Fewer bytes of indices stay in L2 for their second reading.
constexpr int64_t least_noted_bytes = 16 << 20;

template <class Index>
struct Consecutive {
    Index shift;

    PP_DEVICE Index operator[](int64_t position) const { return Index(position) + shift; }
};

// The first index of each stretch that a warp of the check found consecutive.
template <class Index>
struct Stretches {
    static constexpr int width = Sweep<Index>::width, length = warp_size * width;
    static constexpr Index uneven = ~Index(0);

    int64_t front;  // where they begin
    uint64_t noted; // indices in them
    Index *firsts;

    // For whole warps, whose vectors are neighbours.
    PP_DEVICE void note(const Vector<Index> &vector, int64_t position) const
    {
        const uint64_t at = position - front;
        if (at >= noted)
            return;
        const Index first = __shfl_sync(all_lanes, vector.items[0], 0);
        Index differences = 0;
#pragma unroll
        for (int i = 0; i < width; i++)
            differences |= vector.items[i] ^ (first + lane_id() * width + i);
        const bool is_uneven = __any_sync(all_lanes, differences != 0);
        if (lane_id() == 0)
            firsts[at / length] = is_uneven ? uneven : first;
    }

    // For whole warps: are the indices from `first` to `last` known to be consecutive?
    PP_DEVICE bool join(int64_t first, int64_t last, Consecutive<Index> &joined) const
    {
        const uint64_t begin = first - front, end = last - front;
        if (begin >= noted || end >= noted || end / length - begin / length >= warp_size)
            return false;
        const uint64_t own = min(begin / length + lane_id(), end / length);
        const Index start = firsts[own], shift = start - Index(front + own * length);
        joined.shift = __shfl_sync(all_lanes, shift, 0);
        return __all_sync(all_lanes, start != uneven && shift == joined.shift);
    }
};

// Index is unsigned, which takes a position below 0 above the bound.
template <class Index>
struct Check {
    Sweep<Index> sweep;
    parprim_type type;
    Index base;
    uint64_t bound; // the limit, or the first position that the type cannot give
    int64_t limit;
    FaultSink sink;
    bool *passed; // the check kernel's verdict; null if there is no such kernel
    Stretches<Index> stretches = {sweep.front};

    // The position of this thread's first vector with a bad index.
    PP_DEVICE uint64_t find_bad(int64_t share) const
    {
        uint64_t first_bad = none_bad;
        sweep.for_each(share, [&](auto vector, uint64_t position) {
            Index greatest = 0;
            for (const Index index : vector.items)
                greatest = max(greatest, Index(index - base));
            if (greatest >= bound)
                first_bad = min(first_bad, position);
            if constexpr (decltype(vector)::width > 1)
                stretches.note(vector, position);
        });
        return first_bad;
    }

    // For one thread of a call.
    PP_DEVICE void report_from(int64_t position) const
    {
        while (Index(sweep.array[position] - base) < bound)
            position++;
        const Index index = sweep.array[position];
        const int64_t value = type == PARPRIM_I32 ? int64_t(int32_t(index)) : int64_t(index);
        report(sink, {PP_FAULT_INDEX_RANGE, type, position, value, int64_t(base),
                      limit - 1 + int64_t(base)});
    }

    // For all threads of the move kernel.
    PP_DEVICE bool await_verdict() const
    {
        if (passed) {
            await_previous_kernel();
            return *passed;
        }
        if (!__syncthreads_or(find_bad(0) != none_bad))
            return true;
        if (blockIdx.x == 0 && threadIdx.x == 0)
            report_from(0);
        return false;
    }
};

template <class Index>
__global__ void __launch_bounds__(block_threads, resident_blocks)
    check_kernel(const Check<Index> check, const CheckJoin join)
{
    release_next_kernel();
    uint64_t first_bad = check.find_bad(gridDim.x - 1 - blockIdx.x);
    if (!join(first_bad) || threadIdx.x != 0)
        return;
    *check.passed = first_bad == none_bad;
    if (first_bad != none_bad)
        check.report_from(first_bad);
}

template <class Word>
struct Move {
    using Batch = WordBatch<block_threads, sizeof(Word) < 8 ? 8 : 4>;

    const Word *in;
    Word *out;
    Words words;
    int64_t word_count;
    int skew; // the first block starts this far before the first word
};

template <class Word, class Index, bool Scatters>
__global__ void __launch_bounds__(block_threads, resident_blocks)
    move_kernel(const Move<Word> job, const Check<Index> check)
{
    using Batch = typename Move<Word>::Batch;
    if (!check.await_verdict())
        return;
    const Batch batch(job.words, int64_t(blockIdx.x) * Batch::capacity - job.skew, 0,
                      job.word_count);
    Consecutive<Index> consecutive;
    if (check.stretches.join(batch.first_value(), batch.last_value(), consecutive))
        batch.template move<Scatters>(job.in, job.out, consecutive, check.base);
    else
        batch.template move<Scatters>(job.in, job.out, check.sweep.array, check.base);
}

template <class Index>
parprim_status start_check(Session &session, Check<Index> &check)
{
    const bool notes = check.sweep.n * int64_t(sizeof(Index)) >= least_noted_bytes;
    const int64_t stretches = notes ? check.sweep.vectors / warp_size : 0;
    check.stretches.noted = stretches * Stretches<Index>::length;
    CheckJoin join;
    PP_TRY(join.prepare(session, check.sweep.shares, [&](Layout &layout) {
        check.passed = layout.add<bool>(1);
        check.stretches.firsts = layout.add<Index>(stretches);
    }));
    return launch(session, check_kernel<Index>, {check.sweep.shares, block_threads}, check, join);
}

template <class Word, class Index>
parprim_status run(Session &session, const pp_move_args &args, const Words &words)
{
    Word *const out = static_cast<Word *>(args.out);
    const Move<Word> job = {static_cast<const Word *>(args.in), out, words,
                            args.n * words.per_value, store_skew(out)};
    const int64_t blocks = ceil_div(job.skew + job.word_count, Move<Word>::Batch::capacity);
    const bool checks_itself =
        args.n <= most_self_checked && blocks <= session.gpu->multiprocessors;

    const uint64_t last = pp_integer_max(args.index_type) - args.base;
    Check<Index> check = {{args.index, args.n, checks_itself ? 1 : CheckJoin::subtrees_per_step},
                          args.index_type,
                          Index(args.base),
                          uint64_t(args.limit) > last ? last + 1 : args.limit,
                          args.limit};
    PP_TRY(session.fault_sink(check.sink));
    if (!checks_itself)
        PP_TRY(start_check(session, check));
    return launch(
        session, args.scatters ? move_kernel<Word, Index, true> : move_kernel<Word, Index, false>,
        {blocks, block_threads, checks_itself ? Start::in_order : Start::early}, job, check);
}

} // namespace

parprim_status move(pp_call *call, const pp_move_args *args)
{
    Session &session = Session::enqueuing(call);
    const Words words(args->in, args->out, args->value_size);
    return with_word(words.size, [&](auto word) {
        return pp_type_size(args->index_type) == 4
                   ? run<decltype(word), uint32_t>(session, *args, words)
                   : run<decltype(word), uint64_t>(session, *args, words);
    });
}

} // namespace pp
