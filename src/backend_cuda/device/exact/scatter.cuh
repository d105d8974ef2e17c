// scatter_reduce with the operators that never round, which are those of device/operators.cuh.
//
// Items go to their outputs with atomics, from behind a direct-mapped cache in shared memory, as in
// Cieslewicz and Ross's hybrid aggregation (2007). The first output that asks for an entry keeps it
// until the block ends. One that is frequent asks early, so few outputs are wholly reduced on chip,
// and items never queue for one word in L2.
#pragma once

#include "backend_cuda/device/operators.cuh"
#include "backend_cuda/device/warp.cuh"

namespace pp
{

// An array of unsigned words whose size is known only at run time.
struct SizedWords {
    const void *data;
    int size;

    PP_DEVICE uint64_t operator()(int64_t i) const
    {
        return with_width(size, [&](auto word) -> uint64_t {
            return __ldg(static_cast<const decltype(word) *>(data) + i);
        });
    }
};

// The outputs that indices name. One that is outside, or past the items, names the bound.
template <class LoadIndex>
struct Bins {
    LoadIndex index;
    int64_t n;
    uint64_t base, bound;

    // No index is used until all are on their way, since a compiler moves no load past a branch.
    template <int Count>
    PP_DEVICE void load(int64_t first, int stride, uint64_t (&bins)[Count]) const
    {
#pragma unroll
        for (int i = 0; i < Count; i++)
            bins[i] = index(min(first + i * stride, n - 1));
#pragma unroll
        for (int i = 0; i < Count; i++)
            bins[i] = first + i * stride < n ? min(bins[i] - base, bound) : bound;
    }
};

// A float sum's keys, by which it is then sorted, and its items if those are a map.
template <class Key, class Item>
struct DepositCopy {
    static constexpr int threads = 256, batch = 4;

    Key *keys;
    Item *items; // or null

    // For all threads of the grid. After a bad index, every item gets the key that names no output.
    template <class LoadIndex, class Load>
    PP_DEVICE void fill(const Bins<LoadIndex> &bins, const Load &load, const bool *passed) const
    {
        const int64_t first = int64_t(blockIdx.x) * threads * batch + threadIdx.x;
        uint64_t own_keys[batch];
        Item own_items[batch];
#pragma unroll
        for (int i = 0; i < batch; i++)
            own_items[i] = items ? load(min(first + i * threads, bins.n - 1)) : 0;
        bins.load(first, threads, own_keys);
        const bool has_passed = !passed || *passed;
#pragma unroll
        for (int i = 0; i < batch; i++)
            if (const int64_t at = first + i * threads; at < bins.n) {
                keys[at] = has_passed ? own_keys[i] : bins.bound;
                if (items)
                    items[at] = own_items[i];
            }
    }
};

// ---- Atomics ----

// CUDA's atomics take these types.
template <class T>
using AtomicWord = std::conditional_t<sizeof(T) == 8, unsigned long long, unsigned>;
template <class T>
using SignedAtomicWord = std::conditional_t<sizeof(T) == 8, long long, int>;

template <class Word, class Change>
PP_DEVICE void change_atomically(Word *word, Change change)
{
    for (Word seen = *const_cast<volatile Word *>(word);;) {
        const Word before = seen, next = change(before);
        if (next == before || (seen = atomicCAS(word, before, next)) == before)
            return;
    }
}

// Shared memory has atomics of only 32 bits, and none that multiplies.
template <class Op, class T = typename Op::Value>
constexpr bool has_shared_atomics = std::is_same_v<Op, Sum<T>> || std::is_same_v<Op, Or<T>> ||
                                    std::is_same_v<Op, Xor<T>> ||
                                    (sizeof(T) == 4 && !std::is_same_v<Op, Product<T>>);

template <class Op, class T>
PP_DEVICE void combine_in_shared(T *cell, T entered)
{
    unsigned *const halves = reinterpret_cast<unsigned *>(cell);
    const unsigned low = unsigned(entered), high = unsigned(uint64_t(entered) >> 32);
    if constexpr (!has_shared_atomics<Op>) {
        change_atomically(reinterpret_cast<AtomicWord<T> *>(cell),
                          [&](T before) { return Op::combine(before, entered); });
    } else if constexpr (std::is_same_v<Op, Sum<T>>) {
        const unsigned carry = atomicAdd(halves, low) + low < low;
        if (sizeof(T) == 8 && high + carry)
            atomicAdd(halves + 1, high + carry);
    } else if constexpr (std::is_same_v<Op, Or<T>>) {
        atomicOr(halves, low);
        if (high)
            atomicOr(halves + 1, high);
    } else if constexpr (std::is_same_v<Op, Xor<T>>) {
        atomicXor(halves, low);
        if (high)
            atomicXor(halves + 1, high);
    } else {
        atomicMin(halves, low);
    }
}

template <class Op>
struct ScatterOutputs {
    using T = typename Op::Value;
    using Word = AtomicWord<T>;

    Op op;
    void *out;
    int size;
    uint64_t bytes;
    // An output of 1 or 2 bytes changes within its aligned word. These two stand in for the first
    // word and the last, if those reach outside the array.
    Word *edges;

    PP_HOST_DEVICE bool has_edges() const { return (uintptr_t(out) | bytes) % sizeof(T); }

    // For 2 * sizeof(T) threads: copies the array's bytes to the edges, or back.
    PP_DEVICE void copy_edges(bool back) const
    {
        const uint64_t at =
            threadIdx.x < sizeof(T) ? threadIdx.x : bytes + threadIdx.x - 2 * sizeof(T);
        if (at >= bytes)
            return;
        char *const own = static_cast<char *>(out) + at;
        char *const held =
            reinterpret_cast<char *>(word_of(uintptr_t(own))) + uintptr_t(own) % sizeof(T);
        *(back ? own : held) = *(back ? held : own);
    }

    PP_DEVICE void update(uint64_t bin, T entered) const
    {
        if (size == sizeof(T) && update_natively(static_cast<Word *>(out) + bin, op.leave(entered)))
            return;
        const uintptr_t address = uintptr_t(out) + bin * size;
        const int shift = address % sizeof(T) * 8;
        const T ones = ~T(0) >> 8 * (sizeof(T) - size);
        change_atomically(word_of(address), [&](T word) {
            const T before = word >> shift & ones;
            return word ^ ((before ^ op.leave(Op::combine(op.enter(before), entered))) & ones)
                              << shift;
        });
    }

  private:
    PP_DEVICE Word *word_of(uintptr_t address) const
    {
        const uintptr_t word = address - address % sizeof(T);
        return word < uintptr_t(out)                       ? edges
               : word + sizeof(T) > uintptr_t(out) + bytes ? edges + 1
                                                           : reinterpret_cast<Word *>(word);
    }

    // False if the operator has no such instruction.
    PP_DEVICE bool update_natively(Word *output, Word value) const
    {
        using Signed = SignedAtomicWord<T>;
        if constexpr (std::is_same_v<Op, Sum<T>>) {
            atomicAdd(output, value);
        } else if constexpr (std::is_same_v<Op, Xor<T>>) {
            atomicXor(output, value);
        } else if constexpr (std::is_same_v<Op, Or<T>>) {
            op.mask ? atomicAnd(output, value) : atomicOr(output, value);
        } else if constexpr (std::is_same_v<Op, Least<T>>) {
            // The mask's low bits are set for a MAX, and its top bit differs for a signed type.
            const bool is_max = op.mask & 1, is_signed = (Signed(op.mask) < 0) != is_max;
            Signed *const signed_output = reinterpret_cast<Signed *>(output);
            if (is_signed)
                is_max ? atomicMax(signed_output, Signed(value))
                       : atomicMin(signed_output, Signed(value));
            else
                is_max ? atomicMax(output, value) : atomicMin(output, value);
        } else {
            return false;
        }
        return true;
    }
};

// ---- The cache ----

// For whole warps: combines the values of each set of peers into its first lane, in as many steps
// as the logarithm of the largest set (Westphal's warp-aggregated atomics, 2015).
template <class Op, class T>
PP_DEVICE T combine_peers(unsigned peers, T value)
{
    unsigned rank = __popc(peers & lanes_below(lane_id())), later = peers & ~1u << lane_id();
    while (__any_sync(all_lanes, later)) {
        const T next = __shfl_sync(all_lanes, value, later ? __ffs(later) - 1 : 0);
        value = later ? Op::combine(value, next) : value;
        later &= ~__ballot_sync(all_lanes, rank & 1);
        rank >>= 1;
    }
    return value;
}

template <class Op>
struct ScatterCache {
    using T = typename Op::Value;
    static constexpr int threads = 256, batch = 4, entry_bits = 11, entries = 1 << entry_bits;
    static constexpr int block_items = 8 * entries;
    static constexpr unsigned unclaimed = ~0u;

    unsigned tags[entries]; // the high bits of an entry's bin
    T cells[entries];

    // For all threads of the block, which takes its block_items of the items.
    template <class LoadIndex, class Load>
    PP_DEVICE void scatter(const Bins<LoadIndex> &bins, const Load &load,
                           const ScatterOutputs<Op> &outputs)
    {
        for (int e = threadIdx.x; e < entries; e += threads)
            tags[e] = unclaimed, cells[e] = Op::neutral();
        __syncthreads();

        const int64_t begin = int64_t(blockIdx.x) * block_items,
                      end = min(begin + block_items, bins.n);
#pragma unroll 1
        for (int64_t first = begin; first < end; first += batch * threads) {
            uint64_t own_bins[batch];
            T items[batch];
#pragma unroll
            for (int i = 0; i < batch; i++)
                items[i] = load(min(first + i * threads + threadIdx.x, end - 1));
            bins.load(first + threadIdx.x, threads, own_bins);
#pragma unroll
            for (int i = 0; i < batch; i++)
                add(own_bins[i], bins.bound, outputs.op.enter(items[i]), outputs);
        }
        __syncthreads();

        for (unsigned e = threadIdx.x; e < entries; e += threads)
            if (const unsigned tag = tags[e]; tag != unclaimed)
                outputs.update(uint64_t(tag) << entry_bits | (e - offset_of(tag)) % entries,
                               cells[e]);
    }

  private:
    // Neighbouring bins have neighbouring entries, so that their updates coalesce.
    static PP_DEVICE unsigned offset_of(unsigned tag)
    {
        return tag * 0x9e3779b9u >> (32 - entry_bits);
    }

    // For whole warps. Loops of compare-and-swap suffer from any two lanes that meet. For the other
    // atomics, it is only worth looking whether all do.
    PP_DEVICE void add(uint64_t bin, uint64_t bound, T entered, const ScatterOutputs<Op> &outputs)
    {
        unsigned peers = 1u << lane_id();
        if constexpr (!has_shared_atomics<Op>)
            peers = __match_any_sync(all_lanes, static_cast<unsigned long long>(bin));
        else if (__all_sync(all_lanes, bin == __shfl_sync(all_lanes, bin, 0)))
            peers = all_lanes;
        entered = combine_peers<Op>(peers, entered);
        if (bin == bound || peers & lanes_below(lane_id()))
            return;

        const unsigned tag = bin >> entry_bits, entry = (unsigned(bin) + offset_of(tag)) % entries;
        unsigned owner = *const_cast<volatile unsigned *>(tags + entry);
        if (owner == unclaimed)
            owner = atomicCAS(tags + entry, unclaimed, tag);
        if (owner == tag || owner == unclaimed)
            combine_in_shared<Op>(cells + entry, entered);
        else
            outputs.update(bin, entered);
    }
};

} // namespace pp
