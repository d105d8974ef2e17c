// A reduce with a user's operator, in one launch and in the order of docs/guarantees.md.
//
// Each block totals a subtree of the items, and the last block to finish totals those totals, as in
// the built-in reduce. A warp reads its items striped. It sums them by recursive halving (Thakur,
// Rabenseifner and Gropp, 2005), so that most exchanges between lanes serve two stripes.
#pragma once

#include "backend_cuda/device/user/fold_with.cuh"

namespace pp
{

struct UserReduce {
    // A warp totals 2^this items at a time, which is as many as its registers hold.
    static __host__ __device__ constexpr int batch_bits_of(size_t size)
    {
        return size <= 24 ? 9 : size <= 48 ? 8 : size <= 96 ? 7 : 6;
    }

    Result result;
    int block_bits; // a block has 2^this items
    // One for each block, except that the last has one for each binary digit 1 of its count.
    void *partials;
    unsigned *finished_blocks;
};

// For whole warps. Of each two lanes `distance` apart, the lower gets the total of their `a`, and
// the upper that of their `b`.
template <class Op, class T>
PP_DEVICE T join_lanes(T a, T b, int distance)
{
    constexpr int words = ceil_div(sizeof(T), 4);
    unsigned left[words] = {}, right[words] = {};
    memcpy(left, &a, sizeof(T));
    memcpy(right, &b, sizeof(T));
    const bool is_upper = lane_id() & distance;
#pragma unroll
    for (int w = 0; w < words; w++) {
        const unsigned other = __shfl_xor_sync(all_lanes, is_upper ? left[w] : right[w], distance);
        left[w] = is_upper ? other : left[w];
        right[w] = is_upper ? right[w] : other;
    }
    memcpy(&a, left, sizeof(T));
    memcpy(&b, right, sizeof(T));
    return Op::combine(a, b);
}

// In shared memory: the subtrees of some items, one for each binary digit 1 of their count.
template <class Op, class T = typename Op::Item>
class Subtrees
{
    static constexpr int batch_bits = UserReduce::batch_bits_of(sizeof(T));
    static constexpr int batch_items = 1 << batch_bits, stripes = batch_items / warp_size;

  public:
    T totals[64]; // the largest first

    // For all threads of the block.
    template <class Source>
    PP_DEVICE void find(const Source &source, int64_t first, int64_t count)
    {
#pragma unroll 1
        for (int64_t done = 0; done < count;) {
            const int bits = count - done >= batch_items ? batch_bits : 0;
            const int filled = min((count - done) >> bits, int64_t(batch_items));
            if (bits) {
#pragma unroll 1
                for (int i = warp_id(); i < filled; i += tile_threads / warp_size) {
                    const T total = total_of_batch(source, first + done + i * batch_items);
                    if (lane_id() == 0)
                        cells[i] = total;
                }
            } else {
#pragma unroll 1
                for (int i = threadIdx.x; i < filled; i += tile_threads)
                    cells[i] = read_as<T>(source, first + done + i);
            }
            append_cells(done >> bits, filled);
            done += int64_t(filled) << bits;
        }
    }

  private:
    T cells[batch_items];

    // Lane l gets the total of its `Count` neighbouring lanes in stripe l % Count.
    template <int Count>
    static PP_DEVICE T halve(const T *items)
    {
        if constexpr (Count == 1)
            return *items;
        else
            return join_lanes<Op>(halve<Count / 2>(items), halve<Count / 2>(items + Count / 2),
                                  Count / 2);
    }

    // For whole warps.
    template <class Source>
    static PP_DEVICE T total_of_batch(const Source &source, int64_t first)
    {
        T items[stripes];
#pragma unroll
        for (int i = 0; i < stripes; i++)
            items[i] = read_as<T>(source, first + lane_id() + i * warp_size);
        T total = halve<stripes>(items);
        // The lane's high bits finish each stripe, and its low bits then join the stripes.
#pragma unroll 1
        for (int bit = stripes; bit < batch_items; bit *= 2)
            total = join_lanes<Op>(total, total, bit < warp_size ? bit : bit / warp_size);
        return total;
    }

    // For all threads. The cells are subtrees of one size, and `before` such have been appended.
    // The totals then carry as a binary counter does.
    __device__ __noinline__ void append_cells(int64_t before, int count)
    {
        __syncthreads();
#pragma unroll 1
        for (int half = 1; 2 * half <= count; half *= 2) {
            if (const int last = 2 * half * (threadIdx.x + 1) - 1; last < count)
                cells[last] = Op::combine(cells[last - half], cells[last]);
            __syncthreads();
        }
#pragma unroll 1
        for (int taken = 0; taken < count && threadIdx.x == 0;) {
            const int bit = 31 - __clz(count - taken);
            int place = __popcll(before + taken);
            T total = cells[taken + (1 << bit) - 1];
#pragma unroll 1
            for (int64_t carries = (before + taken) >> bit; carries & 1; carries >>= 1)
                total = Op::combine(totals[--place], total);
            totals[place] = total;
            taken += 1 << bit;
        }
        __syncthreads();
    }
};

// For one thread of a call.
template <class T>
PP_DEVICE void store_item(const Result &result, const T &item)
{
    if (!result.polled) {
        *static_cast<T *>(result.out) = item;
        return;
    }
    uint64_t words[ceil_div(sizeof(T), 8)] = {};
    memcpy(words, &item, sizeof(T));
#pragma unroll
    for (int w = 0; w < sizeof words / 8; w++)
        publish(result.polled + w, words[w], result.tag);
}

// For all threads of the grid.
template <class Op, class Source>
PP_DEVICE void reduce_with(const UserFold &fold, const UserReduce &reduce, Op, const Source &source)
{
    using T = typename Op::Item;
    __shared__ Subtrees<Op> subtrees;
    const int64_t block_items = int64_t(1) << reduce.block_bits, first = blockIdx.x * block_items;
    const int64_t count = min(fold.n - first, block_items);
    subtrees.find(source, first, count);

    if (gridDim.x > 1) {
        T *const partials = static_cast<T *>(reduce.partials);
        if (!is_last_block(reduce.finished_blocks, gridDim.x, [&] {
#pragma unroll 1
                for (int i = 0; i < __popcll(count); i++)
                    partials[blockIdx.x + i] = subtrees.totals[i];
            }))
            return;
        const int64_t whole_blocks = fold.n >> reduce.block_bits;
        subtrees.find(static_cast<const void *>(partials), 0, whole_blocks);
        if (const int place = __popcll(whole_blocks) + threadIdx.x; place < __popcll(fold.n))
            subtrees.totals[place] = partials[whole_blocks + threadIdx.x];
        __syncthreads();
    }
    if (threadIdx.x != 0)
        return;
    T result = fold.n ? subtrees.totals[0] : fold.value<T>();
#pragma unroll 1
    for (int i = 1; i < __popcll(fold.n); i++)
        result = Op::combine(result, subtrees.totals[i]);
    store_item(reduce.result, result);
}

} // namespace pp
