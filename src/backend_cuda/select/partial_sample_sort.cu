// The partial sort of a flat array for a middling k: one level of a sample sort, of which only the
// first buckets are kept.
//
// Each of 512 groups of random keys has a minimum, and the least of those are the splitters. One
// read appends the keys up to the last splitter to their buckets, in any order, and an enumeration
// then places the keys of each bucket. Splitters include a position, so the buckets' lengths have
// one distribution whatever the keys are. If a wanted bucket overflows or all hold too few, which
// happens under once in a million calls, the radix select collects the first keys as one bucket.
#include <cmath>

#include "backend_cuda/common/dispatch.cuh"
#include "backend_cuda/common/method_log.cuh"
#include "backend_cuda/device/team.cuh"
#include "backend_cuda/select/bitonic_top_k.cuh"
#include "backend_cuda/select/radix_select.cuh"
#include "backend_cuda/sort/block/enumeration.cuh"
#include "backend_cuda/sort/sample/sampling.cuh"

namespace pp
{
namespace
{

// A block that distributes keys has a thread for each group, and for each bucket.
constexpr int groups = 512, resident_blocks = 2, least_keys_per_thread = 16;
constexpr int block_threads = 256; // of the other kernels

struct Bucket {
    uint32_t start, length; // it has no length unless it is wanted
    uint32_t first_block;   // of those that place its keys
};

// Counters on one line would queue for it.
struct alignas(line_bytes) Counter {
    unsigned value;
};

// It starts zeroed.
struct State {
    unsigned finished_blocks;
    int64_t is_distributed; // whether the buckets hold the first k keys
    RadixBucket bound;      // if not, of the keys that are collected in their place
    unsigned collected;
};

struct Job {
    const void *keys;
    uint32_t n, k;
    uint32_t bucket_count, capacity;
    State *state;
    Counter *lengths;
    Bucket *buckets; // one for each group
    void *minima;    // the first entry of each group
    void *entries;   // `capacity` for each bucket
};

// A warp draws a group. The kernel also clears the states, which spares a launch.
template <class Key, class RankOf>
__global__ void __launch_bounds__(block_threads)
    sample_kernel(const __grid_constant__ Job job, const RankOf rank_of, uint64_t seed,
                  int group_length, int cleared_vectors)
{
    using Rank = decltype(rank_of(Key()));
    release_next_kernel();
    const int thread = blockIdx.x * block_threads + threadIdx.x, group = thread / warp_size;
    for (int i = thread; i < cleared_vectors; i += groups * warp_size)
        reinterpret_cast<uint4 *>(job.state)[i] = {};
    Entry<Rank> least = Entry<Rank>::padding();
#pragma unroll 4
    for (int i = lane_id(); i < group_length; i += warp_size) {
        const uint32_t at = SamplePlaces(seed + i * groups + group, 1, job.n)[0];
        const Entry<Rank> entry = {rank_of(static_cast<const Key *>(job.keys)[at]), at};
        if (entry < least)
            least = entry;
    }
    least = least_in_lanes<warp_size>(least);
    if (lane_id() == 0)
        least.store(static_cast<Entry<Rank> *>(job.minima) + group);
}

// The entries that a warp has kept. They wait until its lanes can take many to their buckets at
// once. Every function is for the whole warp.
template <class Rank, int Rounds>
struct Queue {
    static constexpr int capacity = Rounds * warp_size;
    Entry<Rank> *entries; // in shared memory
    int length;

    // Keeps those of each lane's neighbouring keys that do not go after `last`.
    template <int Count>
    PP_DEVICE void offer(const Job &job, const Rank (&ranks)[Count], uint32_t position,
                         Entry<Rank> last)
    {
        static_assert(Count <= Rounds);
        unsigned keepers[Count];
        int kept = 0;
#pragma unroll
        for (uint32_t i = 0; i < Count; i++) {
            keepers[i] = __ballot_sync(all_lanes, !(last < Entry<Rank>{ranks[i], position + i}));
            kept += __popc(keepers[i]);
        }
        if (length + kept > capacity)
            flush(job);
#pragma unroll
        for (uint32_t i = 0; i < Count; length += __popc(keepers[i++]))
            if (keepers[i] >> lane_id() & 1)
                entries[length + __popc(keepers[i] & lanes_below(lane_id()))] = {ranks[i],
                                                                                 position + i};
    }

    PP_DEVICE void flush(const Job &job)
    {
        append(job, entries, length);
        length = 0;
    }

  private:
    // A bucket ends with its splitter.
    static PP_DEVICE uint32_t bucket_of(Entry<Rank> entry, uint32_t last_bucket)
    {
        uint32_t bucket = 0;
#pragma unroll 1
        for (uint32_t step = 1u << bit_length(last_bucket) >> 1; step; step /= 2)
            if (const uint32_t next = min(bucket + step, last_bucket);
                cells<Rank>()[next - 1] < entry)
                bucket = next;
        return bucket;
    }

    // Lanes with the same bucket take their places in it together, which matters for sorted keys.
    static __device__ __noinline__ void append(const Job &job, const Entry<Rank> *entries,
                                               int length)
    {
        uint32_t buckets[Rounds], peers[Rounds], places[Rounds];
        __syncwarp();
#pragma unroll
        for (int i = 0; i < Rounds && i * warp_size < length; i++) {
            const int at = i * warp_size + lane_id();
            buckets[i] = at < length ? bucket_of(entries[at], job.bucket_count - 1) : groups;
            peers[i] = __match_any_sync(all_lanes, buckets[i]);
            places[i] = at < length && !(peers[i] & lanes_below(lane_id()))
                            ? atomicAdd(&job.lengths[buckets[i]].value, __popc(peers[i]))
                            : 0;
        }
#pragma unroll
        for (int i = 0; i < Rounds && i * warp_size < length; i++) {
            const int at = i * warp_size + lane_id();
            const uint32_t place = __shfl_sync(all_lanes, places[i], __ffs(peers[i]) - 1) +
                                   __popc(peers[i] & lanes_below(lane_id()));
            if (at < length && place < job.capacity)
                entries[at].store(static_cast<Entry<Rank> *>(job.entries) +
                                  (buckets[i] * job.capacity + place));
        }
        __syncwarp();
    }
};

// For all threads of the last block.
PP_DEVICE void list_buckets(const Job &job)
{
    uint32_t total, blocks;
    uint32_t length = threadIdx.x < job.bucket_count ? job.lengths[threadIdx.x].value : 0;
    const uint32_t start = Block::exclusive_sum(length, total);
    length = start < job.k ? length : 0;
    job.buckets[threadIdx.x] = {start, length,
                                Block::exclusive_sum(ceil_div(length, warp_size), blocks)};
    if (!__syncthreads_or(length > job.capacity) && total >= job.k && threadIdx.x == 0)
        job.state->is_distributed = true;
}

template <class Key, class RankOf>
__global__ void __launch_bounds__(groups, resident_blocks)
    distribute_kernel(const __grid_constant__ Job job, const RankOf rank_of)
{
    using Rank = decltype(rank_of(Key()));
    using Keys = Vector<Key, sizeof(Key) == 8 ? 2 : 4>;
    constexpr int batch = sizeof(Key) < 4 ? 8 : 4;
    const Key *const keys = static_cast<const Key *>(job.keys);
    // The lanes of a warp vote on every vector, so the loop takes only whole warps' worth.
    VectorInput<Keys> input(keys, job.n);
    input.count -= input.count % warp_size;
    // A batch is spread over the array, or a few threads would append a whole run of first keys.
    const int64_t first = blockIdx.x * groups, stride = gridDim.x * groups;
    if (const int64_t at = first + threadIdx.x * stride;
        threadIdx.x < batch && at + groups <= input.count)
        prefetch_to_l2(input.vectors + at, groups * sizeof(Keys));
    await_previous_kernel();

    const Entry<Rank> splitter = sort_first(
        static_cast<const Entry<Rank> *>(job.minima)[threadIdx.x], groups, job.bucket_count);
    __syncthreads();
    cells<Rank>()[threadIdx.x] = splitter;
    __syncthreads();
    const Entry<Rank> last = cells<Rank>()[job.bucket_count - 1];

    using Kept = Queue<Rank, Keys::width>;
    __shared__ Entry<Rank> queued[groups / warp_size][Kept::capacity];
    Kept kept = {queued[warp_id()]};
    for_each_loaded<batch>(
        input.count - first, stride, 0, 1, [&](int64_t at) { return input.vectors[first + at]; },
        [&](const Keys &loaded, int64_t at) {
            Rank ranks[Keys::width];
            Entry<Rank> least = {~Rank(0), uint32_t(input.head + (first + at) * Keys::width)};
#pragma unroll
            for (int i = 0; i < Keys::width; i++)
                least.rank = min(least.rank, ranks[i] = rank_of(loaded.items[i]));
            if (__any_sync(all_lanes, !(last < least)))
                kept.offer(job, ranks, least.position, last);
        });
    if (blockIdx.x == 0) {
        const int64_t at = input.leftover(threadIdx.x);
        const Entry<Rank> entry =
            at < job.n ? Entry<Rank>{rank_of(keys[at]), uint32_t(at)} : Entry<Rank>::padding();
        kept.offer(job, {entry.rank}, entry.position, last);
    }
    kept.flush(job);
    if (is_last_block(&job.state->finished_blocks))
        list_buckets(job);
}

// A block places 32 keys, one in each lane, and its warps share out the others of their bucket.
template <class Rank>
__global__ void __launch_bounds__(block_threads, most_resident_threads / block_threads)
    place_kernel(const __grid_constant__ Job job, const Selected out, int index_base)
{
    __shared__ alignas(vector_bytes) Entry<Rank> staged[block_threads];
    __shared__ uint32_t places[warp_size], number;
    __shared__ Bucket bucket;
    await_previous_kernel();
    const uint32_t collected = job.state->collected;
    bool is_found = false;
#pragma unroll
    for (int round = 0; round < groups / block_threads; round++) {
        const int i = round * block_threads + threadIdx.x;
        Bucket listed = job.buckets[i];
        if (collected)
            listed = {0, i ? 0 : collected, 0};
        if (blockIdx.x - listed.first_block < ceil_div(listed.length, warp_size))
            bucket = listed, number = i, is_found = true;
    }
    if (warp_id() == 0)
        places[lane_id()] = 0;
    if (!__syncthreads_or(is_found))
        return;

    const auto *const entries =
        static_cast<const Entry<Rank> *>(job.entries) + number * job.capacity;
    const uint32_t length = bucket.length;
    const auto load = [&](uint32_t at) {
        return at < length ? entries[at] : Entry<Rank>::padding();
    };
    const uint32_t own_at = (blockIdx.x - bucket.first_block) * warp_size + lane_id();
    const Entry<Rank> own = load(own_at);
    Entry<Rank> next = load(threadIdx.x);
    const bool writes = warp_id() == 0 && own_at < length;
    const uint64_t key = writes ? load_bits(job.keys, out.key_size, own.position) : 0;
    int before = 0;
#pragma unroll 1
    for (uint32_t first = warp_id() * warp_size; first < length; first += block_threads) {
        staged[threadIdx.x] = next;
        next = load(first + block_threads + lane_id());
        __syncwarp();
        before += count_ranks(staged + warp_id() * warp_size,
                              [&](Entry<Rank> other) { return other < own; });
        __syncwarp();
    }
    atomicAdd(&places[lane_id()], before);
    __syncthreads();
    if (const uint32_t place = bucket.start + places[lane_id()]; writes && place < job.k)
        out.store(place, key, uint64_t(own.position) + index_base);
}

// Every sample is drawn by itself from all keys. So the minima among the first k keys are a
// binomial count, and a bucket's length is geometric.
struct Margins {
    int group_length;
    uint32_t bucket_count, capacity;

    Margins(int64_t n, int64_t k)
    {
        // The sample's time grows with its length, and the enumeration's with the buckets'.
        const double best = std::min({4 * std::sqrt(double(n) / k), n / 32768., 1024.});
        // On average, at most half of the minima lie among the first k keys.
        const double keys_per_sample = std::max({best, 32., k / (groups * M_LN2)});
        group_length = std::max(int(n / (keys_per_sample * groups)), 1);
        const double misses = std::pow(1 - double(k) / n, group_length),
                     mean = groups * (1 - misses);
        bucket_count = uint32_t(mean + 5.5 * std::sqrt(mean * misses) + 5);
        capacity = uint32_t(18 * n / (group_length * (groups - mean)));
    }
};

parprim_status note_fallback(const Session &session, const Job &job)
{
    unsigned collected = 0;
    if (logs_device_methods(session))
        PP_TRY(read_log(session, &job.state->collected, collected));
    if (collected)
        pp_note_method(session.call, "single bucket");
    return PARPRIM_OK;
}

} // namespace

parprim_status partial_sample_sort(const Session &session, const pp_partial_sort_args &args)
{
    pp_note_method(session.call, "partial sample sort");
    const Margins margins(args.n, args.k);
    Job job = {args.keys, uint32_t(args.n), uint32_t(args.k), margins.bucket_count,
               margins.capacity};
    RadixSelect exact = {args.order, args.keys, args.n, nullptr, 1, {args.k - 1}};
    exact.room = args.k + job.capacity;
    const int64_t blocks = std::min<int64_t>(ceil_div(args.n, least_keys_per_thread * groups),
                                             resident_blocks * session.gpu->multiprocessors);
    const pp_sort_order order = args.order;
    return with_key_ranking(order.key_type, order.descending, [&](auto key, auto rank_of) {
        using Key = decltype(key);
        using RankOf = decltype(rank_of);
        using Rank = decltype(rank_of(key));
        size_t zeroed_bytes;
        PP_TRY(take_scratch(session, [&](Layout &layout) {
            job.state = layout.add<State>(1);
            job.lengths = layout.add<Counter>(job.bucket_count);
            exact.state = layout.add<char>(radix_state_bytes(args.n, 1));
            zeroed_bytes = layout.bytes();
            job.buckets = layout.add<Bucket>(groups);
            job.minima = layout.add<Entry<Rank>>(groups);
            job.entries = layout.add<Entry<Rank>>(job.bucket_count * job.capacity);
        }));
        exact.bound = &job.state->bound;
        exact.skips = &job.state->is_distributed;
        exact.list = {job.entries, &job.state->collected};

        PP_TRY(launch(session, sample_kernel<Key, RankOf>,
                      {groups * warp_size / block_threads, block_threads}, job, rank_of,
                      sampling_seed(), margins.group_length, zeroed_bytes / sizeof(uint4)));
        PP_TRY(launch(session, distribute_kernel<Key, RankOf>,
                      {blocks, groups, Start::early, groups * sizeof(Entry<Rank>)}, job, rank_of));
        PP_TRY(radix_select(session, exact, Start::early));
        PP_TRY(note_fallback(session, job));
        return launch(session, place_kernel<Rank>,
                      {exact.room / warp_size + job.bucket_count, block_threads, Start::early}, job,
                      Selected::outputs_of(args), args.index.base);
    });
}

} // namespace pp
