// Splits giants into buckets, most significant bits first, until only rows are left.
//
// One cooperative kernel runs as many levels as the keys need. At each level the giants are laid
// end to end and every block takes an equal share of the items, whatever their lengths. A block
// splits a giant that lies inside its share by itself. For the two that may cross its edges, it
// publishes the counts of its piece, waits for the other blocks, and then moves that piece.
#include <cooperative_groups.h>

#include "backend_cuda/sort/scatter.cuh"

namespace pp {
namespace {

// A share has at least this many items, so that its fixed costs stay small.
constexpr int least_share = 4096;
constexpr int loads_in_flight = 16;

// The part of a giant in one block's share, counted from the giant's start.
template <class Key>
struct Piece {
    Giant giant;
    int64_t begin, end;
    Buckets<Key> buckets;
};

template <class Key, class Value>
struct BlockMemory {
    union {
        typename Scatter<Key, Value>::Memory scatter;
        struct {
            uint32_t counts[bucket_count];
            int64_t starts[bucket_count + 1]; // of the buckets in the giant
            int64_t totals[partition_threads / (bucket_count / 4)][bucket_count];
            int64_t earlier[partition_threads / (bucket_count / 4)][bucket_count];
        };
    };
    Piece<Key> crossing[2];
};

template <class Key, class Value>
struct Level {
    using Mover = Scatter<Key, Value>;

    const Arrays &arrays;
    const Lists &lists;
    uint32_t *const piece_counts;
    BlockMemory<Key, Value> &memory;
    const int level;
    const int64_t share;

    PP_DEVICE bool in_spare() const { return level % 2; }

    PP_DEVICE const Key *keys_of(const Piece<Key> &piece) const
    {
        return arrays.keys_at<Key>(in_spare(), piece.giant.start + piece.begin);
    }

    // A block has two rows of counts: for a piece that continues a giant, and one that begins one.
    PP_DEVICE uint32_t *counts_of(int64_t block, bool begins_giant) const
    {
        return piece_counts + (2 * block + begins_giant) * bucket_count;
    }

    // Calls visit(index, item) for each item, with many loads in flight.
    template <class T, class Visit>
    static PP_DEVICE void stream(const T *items, int64_t length, Visit visit)
    {
        constexpr int batch = sizeof(T) == 8 ? loads_in_flight * 3 / 4 : loads_in_flight;
        for (int64_t first = threadIdx.x; first < length; first += batch * partition_threads) {
            const int left = min(length - first, int64_t(batch * partition_threads));
            T loaded[batch];
#pragma unroll
            for (int i = 0; i < batch; i++)
                loaded[i] = i * partition_threads < left ? items[first + i * partition_threads] : T();
#pragma unroll
            for (int i = 0; i < batch; i++)
                if (i * partition_threads < left)
                    visit(first + i * partition_threads, loaded[i]);
        }
    }

    // Thread b gets the count of bucket b.
    PP_DEVICE uint32_t count(const Piece<Key> &piece) const
    {
        if (threadIdx.x < bucket_count)
            memory.counts[threadIdx.x] = 0;
        __syncthreads();
        arrays.order<Key>().with_rank([&](auto rank_of) {
            stream(keys_of(piece), piece.end - piece.begin,
                   [&](int64_t, Key key) { atomicAdd(&memory.counts[piece.buckets(rank_of(key))], 1); });
        });
        __syncthreads();
        return threadIdx.x < bucket_count ? memory.counts[threadIdx.x] : 0;
    }

    // Thread b gets bucket b's count in the whole giant, and in the pieces before this block's.
    PP_DEVICE void add_up_pieces(const Giant &giant, int64_t &total, int64_t &earlier) const
    {
        constexpr int row_threads = bucket_count / 4, rows = partition_threads / row_threads;
        const int first = giant.items_before / share;
        const int last = (giant.items_before + giant.length - 1) / share;
        const int row = threadIdx.x / row_threads, column = threadIdx.x % row_threads;

        int64_t totals[4] = {}, earliers[4] = {};
#pragma unroll 4
        for (int block = first + row; block <= last; block += rows) {
            const uint4 four = __ldcg(reinterpret_cast<uint4 *>(counts_of(block, block == first)) + column);
            const uint32_t counts[] = {four.x, four.y, four.z, four.w};
#pragma unroll
            for (int i = 0; i < 4; i++) {
                totals[i] += counts[i];
                earliers[i] += block < blockIdx.x ? counts[i] : 0;
            }
        }
#pragma unroll
        for (int i = 0; i < 4; i++) {
            memory.totals[row][4 * column + i] = totals[i];
            memory.earlier[row][4 * column + i] = earliers[i];
        }
        __syncthreads();
        total = earlier = 0;
        for (int r = 0; r < rows && threadIdx.x < bucket_count; r++) {
            total += memory.totals[r][threadIdx.x];
            earlier += memory.earlier[r][threadIdx.x];
        }
    }

    PP_DEVICE void copy_home(const Piece<Key> &piece) const
    {
        const int64_t start = piece.giant.start + piece.begin, length = piece.end - piece.begin;
        Key *const keys = arrays.keys_at<Key>(false, start);
        stream(keys_of(piece), length, [&](int64_t i, Key key) { keys[i] = key; });
        if constexpr (Mover::has_values) {
            Value *const values = arrays.values_at<Value>(false, start);
            stream(arrays.values_at<Value>(true, start), length,
                   [&](int64_t i, Value value) { values[i] = value; });
        }
    }

    // Bare integers with one value in each bucket are written from the counts.
    PP_DEVICE void fill_home(const Piece<Key> &piece) const
    {
        Key *const keys = arrays.keys_at<Key>(false, piece.giant.start);
        for (int bucket = 0; bucket < bucket_count; bucket++) {
            const Key key = (piece.buckets.floor + bucket) ^ arrays.flip;
            const int64_t end = min(memory.starts[bucket + 1], piece.end);
            for (int64_t i = max(memory.starts[bucket], piece.begin) + threadIdx.x; i < end;
                 i += partition_threads)
                keys[i] = key;
        }
    }

    // For the threads of all buckets. Short neighbours that start in one window become one row.
    PP_DEVICE void list_buckets(const Piece<Key> &piece) const
    {
        const int64_t *const starts = memory.starts;
        const int bucket = threadIdx.x;
        const auto joins = [&](int other) {
            return starts[other + 1] - starts[other] < shortest_lone_bucket &&
                   starts[other] / shortest_lone_bucket == starts[bucket] / shortest_lone_bucket;
        };
        int last = bucket;
        if (joins(bucket))
            for (int step = bucket_count / 2; step; step /= 2)
                if (last + step < bucket_count && joins(last + step))
                    last += step;

        const int64_t length = starts[last + 1] - starts[bucket];
        const bool is_sorted = length == 1 || piece.buckets.are_exact(bucket, last);
        const bool has_joined = bucket > 0 && joins(bucket) && joins(bucket - 1);
        const bool is_done = is_sorted && in_spare();
        lists.add(piece.giant.start + starts[bucket], has_joined || is_done ? 0 : length, level + 1,
                  is_sorted);
    }

    // Thread b brings bucket b's count in the giant, and in its earlier pieces.
    PP_DEVICE void split(const Piece<Key> &piece, int64_t total, int64_t earlier) const
    {
        const int bucket = threadIdx.x;
        int64_t length;
        const int64_t start = Block::exclusive_sum(total, length);
        if (bucket < bucket_count)
            memory.starts[bucket] = start, memory.starts[bucket_count] = piece.giant.length;
        const bool is_counted = !__syncthreads_or(total && !piece.buckets.are_exact(bucket, bucket));

        if (is_counted && __syncthreads_or(total == length)) {
            if (in_spare())
                copy_home(piece);
        } else if (is_counted && !Mover::has_values && !arrays.is_float) {
            fill_home(piece);
        } else {
            if (piece.begin == 0 && bucket < bucket_count)
                list_buckets(piece);
            __syncthreads();
            Mover mover = {memory.scatter,
                           piece.buckets,
                           keys_of(piece),
                           arrays.values_at<Value>(in_spare(), piece.giant.start + piece.begin),
                           arrays.keys_at<Key>(!in_spare(), piece.giant.start),
                           arrays.values_at<Value>(!in_spare(), piece.giant.start),
                           start + earlier};
            arrays.order<Key>().with_rank(
                [&](auto rank_of) { mover.run(rank_of, piece.end - piece.begin); });
        }
        __syncthreads();
    }

    // The giant that holds this item.
    static PP_DEVICE int find_giant(const Giant *giants, int count, int64_t item)
    {
        int first = 0;
        while (count > 1) {
            const int stride = ceil_div(count, partition_threads), at = threadIdx.x * stride;
            const int skipped =
                (__syncthreads_count(at < count && giants[first + at].items_before <= item) - 1) * stride;
            first += skipped;
            count = min(stride, count - skipped);
        }
        return first;
    }

    // Both halves of a level go through one loop, so that the code of `split` exists once.
    PP_DEVICE void run(const Giant *giants, GiantCount listed, const Giant &whole) const
    {
        const int64_t end = min((blockIdx.x + 1) * share, listed.items());
        int64_t item = blockIdx.x * share;
        int next = item < end ? find_giant(giants, listed.giants(), item) : 0;
        int crossing = 0;
        bool all_counted = false;

        for (;;) {
            Piece<Key> piece;
            int64_t total, earlier = 0;
            if (item < end) {
                piece.giant = giants ? giants[next++] : whole;
                piece.begin = item - piece.giant.items_before;
                piece.end = min(piece.giant.length, end - piece.giant.items_before);
                item += piece.end - piece.begin;
                if (piece.giant.is_sorted) {
                    copy_home(piece);
                    continue;
                }
                piece.buckets = Buckets<Key>::sample(arrays.order<Key>(), keys_of(piece) - piece.begin,
                                                     piece.giant.length, level);
                total = count(piece);
                if (piece.end - piece.begin < piece.giant.length) {
                    if (threadIdx.x < bucket_count)
                        counts_of(blockIdx.x, piece.begin == 0)[threadIdx.x] = total;
                    if (threadIdx.x == 0)
                        memory.crossing[crossing] = piece;
                    crossing++;
                    continue;
                }
            } else {
                if (!all_counted)
                    cooperative_groups::this_grid().sync();
                all_counted = true;
                if (!crossing)
                    return;
                piece = memory.crossing[--crossing];
                add_up_pieces(piece.giant, total, earlier);
            }
            split(piece, total, earlier);
        }
    }
};

// With a `whole_length`, the one giant of level 0 is the whole array.
template <class Key, class Value>
__global__ void __launch_bounds__(partition_threads, resident_partition_blocks)
    partition_kernel(const Arrays arrays, const Lists lists, uint32_t *piece_counts,
                     int64_t whole_length)
{
    extern __shared__ uint4 shared[];
    auto &memory = reinterpret_cast<BlockMemory<Key, Value> &>(*shared);
    const bool is_first_thread = blockIdx.x == 0 && threadIdx.x == 0;
    if (whole_length && is_first_thread)
        *lists.counters = {};

    for (int level = 0;; level++) {
        const bool is_whole = whole_length && level == 0;
        const GiantCount listed = {is_whole ? (1ull << GiantCount::item_bits) + whole_length
                                            : __ldcg(&lists.counters->giants[level % 3].bits)};
        if (!listed.giants())
            return;
        if (is_first_thread)
            lists.counters->giants[(level + 2) % 3] = {};

        const int64_t share =
            max(ceil_div(listed.items(), gridDim.x * 128) * 128, int64_t(least_share));
        const Giant *const giants = level % 2 ? lists.giants[1] : lists.giants[0];
        Level<Key, Value>{arrays, lists, piece_counts, memory, level, share}.run(
            is_whole ? nullptr : giants, listed, {0, whole_length});
        cooperative_groups::this_grid().sync();
    }
}

int64_t most_blocks(const Sort &sort)
{
    return std::min<int64_t>(ceil_div(sort.n, least_share),
                             resident_partition_blocks * sort.session.gpu->multiprocessors);
}

template <class Key, class Value>
parprim_status run(const Sort &sort, bool whole)
{
    const auto kernel = partition_kernel<Key, Value>;
    Grid grid = {most_blocks(sort), partition_threads, Start::cooperative,
                 sizeof(BlockMemory<Key, Value>)};
    PP_TRY(fit_to_gpu(sort.session, kernel, grid));
    return launch(sort.session, kernel, grid, sort.arrays, sort.lists, sort.piece_counts,
                  whole ? sort.n : 0);
}

} // namespace

size_t piece_count_words(const Sort &sort)
{
    return most_blocks(sort) * 2 * bucket_count;
}

parprim_status partition(const Sort &sort, bool whole)
{
    return with_width(sort.arrays.key_size, [&](auto key) {
        using Key = decltype(key);
        if (!sort.arrays.value_size)
            return run<Key, NoValue>(sort, whole);
        return with_width(sort.arrays.value_size,
                          [&](auto value) { return run<Key, decltype(value)>(sort, whole); });
    });
}

} // namespace pp
