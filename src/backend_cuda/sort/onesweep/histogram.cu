// Onesweep's upfront histogram: one read of the keys counts every digit, and the last block to
// finish plans the passes.
//
// A digit that does not vary gets no pass. Nor do those above a digit in which the keys' whole
// range fits, even if it wraps there, as -50 to 50 does: its buckets start at the least key's.
#include "backend_cuda/sort/onesweep/onesweep.cuh"

#include "backend_cuda/common/batches.cuh"

namespace pp
{
namespace
{

constexpr int count_threads = most_digits * bucket_count;
constexpr int least_count_range = 8 * count_threads;
// A block keeps up to one copy of the counts for each lane, so that its atomics use different
// banks.
constexpr int keys_for_each_copy = 4 * count_threads;

PP_DEVICE int top_digit(uint32_t least, uint32_t greatest)
{
    int top = 0;
    while ((greatest >> top * bucket_bits) - (least >> top * bucket_bits) > last_bucket)
        top++;
    return top;
}

// With a thread for each bucket of each digit. Tells whether this thread's holds all the keys.
PP_DEVICE bool set_starts(const Onesweep &sort, int top, uint32_t least)
{
    __shared__ uint32_t warp_totals[count_threads / warp_size];
    const int digit = threadIdx.x / bucket_count;
    const int bucket =
        (threadIdx.x + (digit == top ? least >> top * bucket_bits : 0)) % bucket_count;
    uint32_t &start = sort.plan->starts[digit][bucket];
    const uint32_t count = __ldcg(&start);
    uint32_t end = inclusive_sum_in_lanes<warp_size>(count);
    if (lane_id() == warp_size - 1)
        warp_totals[warp_id()] = end;
    __syncthreads();
    for (int warp = digit * bucket_count / warp_size; warp < warp_id(); warp++)
        end += warp_totals[warp];
    start = end - count;
    return count == sort.n;
}

PP_DEVICE void make_plan(const Onesweep &sort)
{
    OnesweepPlan &plan = *sort.plan;
    __shared__ unsigned varying;
    const uint32_t least = ~__ldcg(&plan.inverted_least);
    const int top = top_digit(least, __ldcg(&plan.greatest));
    if (threadIdx.x == 0)
        varying = (2u << top) - 1;
    if (set_starts(sort, top, least))
        atomicAnd(&varying, ~(1u << threadIdx.x / bucket_count));
    __syncthreads();
    if (threadIdx.x)
        return;

    const Arrays &arrays = sort.arrays;
    int passes = 0;
    for (int digit = 0; digit <= top; digit++)
        if (varying >> digit & 1)
            plan.digits[passes++] = digit;
    plan.fills = passes <= 1 && !arrays.value_size && !arrays.is_float && !arrays.half_infinity;
    // A copy brings equal keys to the output, or keeps the first pass from writing over its input.
    if (!passes && !arrays.is_in_place)
        plan.digits[passes++] = no_digit, plan.fills = false;
    else if (passes % 2 && !plan.fills && arrays.in_keys == arrays.keys[0])
        plan.digits[passes++] = no_digit;
    plan.passes = passes;
}

template <class Key>
__global__ void __launch_bounds__(count_threads)
    count_kernel(const Onesweep sort, uint32_t block_range, int copies)
{
    uint32_t *const counts = &shared_as<uint32_t>(); // by digit, then by bucket, then by copy
    __shared__ uint32_t block_least, block_greatest;
    release_next_kernel();
    if (threadIdx.x == 0)
        block_least = UINT32_MAX, block_greatest = 0;
    for (int i = threadIdx.x; i < int(sizeof(Key)) * bucket_count * copies; i += count_threads)
        counts[i] = 0;
    __syncthreads();

    uint32_t least = UINT32_MAX, greatest = 0;
    const uint32_t begin = min(blockIdx.x * block_range, sort.n);
    uint32_t *const own_copy = counts + (threadIdx.x & (copies - 1));
    sort.arrays.order<Key>().with_rank([&](auto rank_of) {
        const auto count = [&](Key key, int64_t) {
            const uint32_t rank = rank_of(key);
            least = min(least, rank), greatest = max(greatest, rank);
#pragma unroll
            for (int digit = 0; digit < sizeof(Key); digit++)
                atomicAdd(own_copy + digit * bucket_count * copies +
                              __byte_perm(rank, 0, 0x4440 + digit) * copies,
                          1);
        };
        for_each_item<Vector<Key, 4>, 8>(static_cast<const Key *>(sort.arrays.in_keys) + begin,
                                         min(block_range, sort.n - begin), count_threads, 0, 1,
                                         count);
    });

    atomicMin(&block_least, least);
    atomicMax(&block_greatest, greatest);
    __syncthreads();
    if (threadIdx.x < sizeof(Key) * bucket_count) {
        uint32_t count = 0;
        for (int copy = 0; copy < copies; copy++)
            count += counts[threadIdx.x * copies + ((threadIdx.x + copy) & (copies - 1))];
        atomicAdd(&sort.plan->starts[0][0] + threadIdx.x, count);
    }
    if (threadIdx.x == 0) {
        atomicMax(&sort.plan->inverted_least, ~block_least);
        atomicMax(&sort.plan->greatest, block_greatest);
    }

    if (is_last_block(&sort.plan->blocks_done))
        make_plan(sort);
}

} // namespace

parprim_status plan_onesweep(const Session &session, const Onesweep &sort)
{
    const int key_size = sort.arrays.key_size;
    const uint32_t blocks =
        std::min<uint32_t>(ceil_div(sort.n, least_count_range), session.gpu->multiprocessors);
    const uint32_t block_range = ceil_div(sort.n, blocks * 128) * 128;
    const int copy_bytes = key_size * bucket_count * sizeof(uint32_t);
    int copies = warp_size;
    while (copies > 1 && (uint32_t(copies) * keys_for_each_copy > block_range ||
                          copies * copy_bytes > session.gpu->max_dynamic_shared_bytes))
        copies /= 2;

    const auto kernel = key_size == 1   ? count_kernel<uint8_t>
                        : key_size == 2 ? count_kernel<uint16_t>
                                        : count_kernel<uint32_t>;
    const Grid grid = {blocks, count_threads, Start::in_order, size_t(copies * copy_bytes)};
    PP_TRY(allow_shared_bytes(session, kernel, grid.shared_bytes));
    return launch(session, kernel, grid, sort, block_range, copies);
}

} // namespace pp
