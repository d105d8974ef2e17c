// Reduce in one launch. A warp takes a tile of docs/float-order.md, a block takes an aligned power
// of two of tiles, which is a subtree of the order, and the last block to finish joins the
// subtrees.
#include "backend_cuda/fold/operators.cuh"
#include "backend_cuda/slots.h"

namespace pp
{
namespace
{

constexpr int block_threads = 256, block_warps = block_threads / warp_size;
constexpr int rows = PP_REDUCE_TILE_ROWS, thread_bytes = PP_REDUCE_ROW_BYTES / warp_size;
// The last block joins this many subtrees in one step, with all their loads in flight together.
constexpr int subtrees_per_thread = 16, subtrees_per_step = block_threads * subtrees_per_thread;

template <class Op, class In>
struct Reduction {
    using T = typename Op::Value;
    using Carry = typename Op::Carry;
    // Only floats have an order to keep. Integers take the widest load and one accumulator.
    static constexpr bool ordered = std::is_floating_point_v<T>;
    static constexpr int width = thread_bytes / (ordered ? sizeof(T) : sizeof(In));
    static constexpr int lanes = ordered ? width : 1;
    static constexpr int row_items = warp_size * width, tile_items = rows * row_items;

    struct alignas(width * sizeof(In)) Vector {
        In items[width];
    };

    Op op;
    const In *in;
    int64_t begin, end;
    int tiles_per_block;
    Carry *subtrees;
    unsigned *finished_blocks;
    void *out;
    int out_size;
    unsigned result_tag; // non-zero: `out` is a TaggedValue that the host is watching
};

template <class Op, class In>
PP_DEVICE typename Op::Value tile_total(const Reduction<Op, In> &job, int64_t start)
{
    using Job = Reduction<Op, In>;
    typename Job::T lanes[Job::lanes];
    for (auto &lane : lanes)
        lane = Op::neutral();
    const auto add = [&](int i, In item) {
        lanes[i % Job::lanes] = Op::combine(lanes[i % Job::lanes], job.op.enter(item));
    };

    const int64_t first = start + lane_id() * Job::width;
    if (start >= job.begin && start + Job::tile_items <= job.end &&
        uintptr_t(job.in) % sizeof(typename Job::Vector) == 0) {
        const auto *const vectors = reinterpret_cast<const typename Job::Vector *>(job.in + first);
#pragma unroll
        for (int row = 0; row < rows; row++) {
            const typename Job::Vector vector = vectors[row * warp_size];
#pragma unroll
            for (int i = 0; i < Job::width; i++)
                add(i, vector.items[i]);
        }
    } else {
        const int from = max(job.begin - first, int64_t(0));
        const int to = min(job.end - first, int64_t(Job::tile_items));
#pragma unroll(16 / Job::width)
        for (int row = 0; row < rows; row++) {
#pragma unroll
            for (int i = 0; i < Job::width; i++)
                if (const int at = row * Job::row_items + i; at >= from && at < to)
                    add(i, job.in[first + at]);
        }
    }

#pragma unroll
    for (int half = warp_size / 2; half; half /= 2)
        for (auto &lane : lanes)
            lane = Op::combine(lane, __shfl_xor_sync(all_lanes, lane, half));
#pragma unroll
    for (int half = Job::lanes / 2; half; half /= 2)
        for (int i = 0; i < half; i++)
            lanes[i] = Op::combine(lanes[i], lanes[i + half]);
    return lanes[0];
}

template <class Op, int Count, class Carry>
PP_DEVICE Carry join_lanes(Carry value)
{
#pragma unroll
    for (int distance = 1; distance < Count; distance *= 2)
        value = Op::combine(value, __shfl_xor_sync(all_lanes, value, distance));
    return value;
}

// The tree of neighbours over one value from each thread.
template <class Op, class Carry>
PP_DEVICE Carry join_threads(Carry value)
{
    __shared__ Carry warp_totals[block_warps];
    value = join_lanes<Op, warp_size>(value);
    if (lane_id() == 0)
        warp_totals[warp_id()] = value;
    __syncthreads();
    value = warp_totals[lane_id() % block_warps];
    __syncthreads();
    return join_lanes<Op, block_warps>(value);
}

template <class Op, class Carry>
PP_DEVICE Carry join_step(const Carry *subtrees, int count)
{
    Carry values[subtrees_per_thread];
#pragma unroll
    for (int i = 0; i < subtrees_per_thread; i++) {
        const int at = threadIdx.x * subtrees_per_thread + i;
        values[i] = at < count ? __ldcg(subtrees + at) : Carry(Op::neutral());
    }
#pragma unroll
    for (int distance = 1; distance < subtrees_per_thread; distance *= 2)
#pragma unroll
        for (int i = 0; i < subtrees_per_thread; i += 2 * distance)
            values[i] = Op::combine(values[i], values[i + distance]);
    return join_threads<Op>(values[0]);
}

template <class Op, class Carry>
PP_DEVICE Carry join_subtrees(Carry *subtrees, int count)
{
    for (;; count = ceil_div(count, subtrees_per_step)) {
        for (int first = 0; first < count; first += subtrees_per_step) {
            const Carry total = join_step<Op>(subtrees + first, count - first);
            if (count <= subtrees_per_step)
                return total;
            if (threadIdx.x == 0)
                subtrees[first / subtrees_per_step] = total;
        }
        __syncthreads();
    }
}

// Orders this thread's subtree before the last one's reads. The counter wraps to zero, ready for
// the next call.
PP_DEVICE bool arrives_last(unsigned *counter)
{
    unsigned earlier;
    asm volatile("atom.acq_rel.gpu.global.inc.u32 %0, [%1], %2;"
                 : "=r"(earlier)
                 : "l"(counter), "r"(gridDim.x - 1)
                 : "memory");
    return earlier == gridDim.x - 1;
}

template <class Op, class In>
__global__ void __launch_bounds__(block_threads, 4) reduce_kernel(const Reduction<Op, In> job)
{
    using Job = Reduction<Op, In>;
    using Carry = typename Job::Carry;

    __shared__ Carry tile_totals[block_threads];
    for (int tile = warp_id(); tile < job.tiles_per_block; tile += block_warps) {
        const int64_t start = (int64_t(blockIdx.x) * job.tiles_per_block + tile) * Job::tile_items;
        const Carry total = start < job.end ? tile_total(job, start) : Op::neutral();
        if (lane_id() == 0)
            tile_totals[tile] = total;
    }
    __syncthreads();
    Carry total = join_threads<Op>(threadIdx.x < job.tiles_per_block ? tile_totals[threadIdx.x]
                                                                     : Carry(Op::neutral()));

    if (gridDim.x > 1) {
        bool is_last = false;
        if (threadIdx.x == 0) {
            job.subtrees[blockIdx.x] = total;
            is_last = arrives_last(job.finished_blocks);
        }
        if (!__syncthreads_or(is_last))
            return;
        total = join_subtrees<Op>(job.subtrees, gridDim.x);
    }

    if (threadIdx.x == 0) {
        const typename Job::T result = job.op.leave(typename Job::T(total));
        if (job.result_tag)
            publish(static_cast<TaggedValue *>(job.out), bit_cast<uint64_t>(result),
                    job.result_tag);
        else
            store_result(job.out, job.out_size, 0, result);
    }
}

template <class Op, class In>
parprim_status prepare_join(Session &session, Reduction<Op, In> &job, int64_t blocks)
{
    PP_TRY(take_scratch(session, [&](Layout &layout) {
        job.subtrees = layout.add<typename Op::Carry>(blocks);
        job.finished_blocks = layout.add<unsigned>(1);
    }));
    if (session.call->async)
        return session.check(
            cudaMemsetAsync(job.finished_blocks, 0, sizeof(unsigned), session.stream));
    PP_TRY(session.check(session.take_desk()));
    job.finished_blocks = session.desk->counter;
    return PARPRIM_OK;
}

template <class Op, class In>
parprim_status run(Session &session, const pp_fold_args &args, Op op)
{
    using Job = Reduction<Op, In>;
    // Where order is free, tiles start at an aligned address and the first has a gap.
    const int64_t gap = Job::ordered ? 0 : uintptr_t(args.in) % thread_bytes / sizeof(In);
    Job job = {op, static_cast<const In *>(args.in) - gap, gap, gap + args.n, block_warps};
    job.out = args.out;
    job.out_size = pp_type_size(args.out_type);

    const int64_t tiles = ceil_div(job.end, Job::tile_items);
    while (job.tiles_per_block < block_threads &&
           tiles > int64_t(job.tiles_per_block) * subtrees_per_step)
        job.tiles_per_block *= 2;
    const int64_t blocks = ceil_div(tiles, job.tiles_per_block);
    if (blocks > 1)
        PP_TRY(prepare_join(session, job, blocks));

    if (session.call->result_on_host) {
        PP_TRY(session.check(session.take_desk()));
        job.out = &session.desk->pinned->result;
        job.result_tag = session.desk->sequence = session.desk->sequence % UINT32_MAX + 1;
    }
    PP_TRY(launch(session, reduce_kernel<Op, In>, {blocks, block_threads}, job));
    return job.result_tag ? session.await_result(args.out, job.out_size) : PARPRIM_OK;
}

} // namespace

parprim_status reduce(pp_call *call, const pp_fold_args *args)
{
    Session &session = Session::enqueuing(call);
    return with_operator(*args, [&](auto op) {
        return with_input_type<decltype(op)>(Storage::of_input(*args), [&](auto item) {
            return run<decltype(op), decltype(item)>(session, *args, op);
        });
    });
}

} // namespace pp
