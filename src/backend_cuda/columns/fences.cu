// Sets the fences of a batch of numeric columns, as core/columns/dictionary.h defines them.
//
// One block for each column summarises a sample of its rows, with a thread for each, or else the
// exceptions that overflowed its dictionary.
#include "backend_cuda/columns/fences.cuh"

namespace pp
{
namespace
{

// For a whole warp: the quartiles of the summary's ranks, with a lane for each rank.
PP_DEVICE pp_fences quartiles_in_warp(const pp_sample_summary &sample)
{
    const int count = min(sample.distinct, int(PP_QUARTILE_RANKS));
    const int lesser = lane_id() < count ? pp_count_lesser(sample.ranks, count, lane_id()) : -2;
    const auto rank_at = [&](int position) {
        return count ? sample.ranks[__ffs(__ballot_sync(all_lanes, lesser == position)) - 1] : 0;
    };
    return {rank_at(count / 4), rank_at(count - 1 - count / 4)};
}

// For all threads of the block: fills in the summary, and returns its quartiles.
PP_DEVICE pp_fences summarise_sample(const pp_column &column, int64_t n, pp_sample_summary &sample)
{
    constexpr int bits = 10;
    __shared__ uint64_t seen[1 << bits];
    __shared__ int times[1 << bits];
    const int size = pp_sample_size(n);
    const int64_t row = pp_sampled_row(threadIdx.x % size, size, n);
    uint64_t rank;
    with_numbers(column, [&](auto numbers) { rank = numbers.rank(row); });
    const bool is_sampled = threadIdx.x < size && pp_is_valid(&column, row);
    for (int i = threadIdx.x; i < 1 << bits; i += PP_MAX_SAMPLES)
        seen[i] = times[i] = 0;
    if (threadIdx.x == 0)
        sample.distinct = 0;
    __syncthreads();

    // Rank 0 would look like an empty bucket, so it is counted as an unlikely rank.
    const uint64_t key = rank ? rank : PP_GOLDEN_RATIO_64;
    int bucket = pp_home_bucket(key, sizeof key, bits);
    const pp_insertion outcome =
        is_sampled ? pp_insert_rank(seen, bits, 0, -1, key, &bucket) : PP_OVERFLOWED;
    if (outcome != PP_OVERFLOWED)
        atomicAdd(times + bucket, 1);
    if (outcome == PP_INSERTED)
        if (const int i = atomicAdd(&sample.distinct, 1); i < PP_QUARTILE_RANKS)
            sample.ranks[i] = rank;
    __syncthreads();
    const int own_times = outcome == PP_INSERTED ? times[bucket] : 0;
    const int singles = __syncthreads_count(own_times == 1);
    const int doubles = __syncthreads_count(own_times == 2);
    const pp_fences quartiles = quartiles_in_warp(sample);
    const int in_tails = __syncthreads_count(own_times && pp_is_in_tail(quartiles, rank));
    if (threadIdx.x == 0)
        sample.singles = singles, sample.doubles = doubles, sample.in_tails = in_tails;
    return quartiles;
}

// Sets a column's fences, and empties its dictionary.
__global__ void __launch_bounds__(PP_MAX_SAMPLES)
    fence_kernel(const __grid_constant__ ColumnBatch batch)
{
    __shared__ pp_sample_summary sample;
    __shared__ pp_fences fences;
    const pp_column &column = batch.columns[blockIdx.x];
    const pp_dictionary &dictionary = column.dictionary;
    release_next_kernel();
    if (pp_is_string(column.type))
        return;
    if (batch.source == PP_FENCES_FROM_EXCEPTIONS && threadIdx.x == 0)
        pp_sample_exceptions(&dictionary, &sample);
    __syncthreads();
    const pp_fences quartiles = batch.source == PP_FENCES_FROM_SAMPLE
                                    ? summarise_sample(column, batch.n, sample)
                                    : quartiles_in_warp(sample);
    if (threadIdx.x == 0) {
        fences = pp_choose_fences(&column, batch.source, &sample, quartiles);
        pp_set_fences(&column, fences);
    }
    __syncthreads();
    for (int i = threadIdx.x; i < 1 << dictionary.bits >> 1; i += PP_MAX_SAMPLES)
        reinterpret_cast<ulonglong2 *>(dictionary.ranks)[i] = {fences.low, fences.low};
}

} // namespace

parprim_status set_fences(const Session &session, const ColumnBatch &batch, int count)
{
    return launch(session, fence_kernel, {count, PP_MAX_SAMPLES}, batch);
}

} // namespace pp
