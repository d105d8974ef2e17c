// Kernels that instantiate the main templates of the CUDA backend's device/, for nvrtc.c to
// compile.
#include "backend_cuda/device/block_ranges.cuh"
#include "backend_cuda/device/comparison.cuh"
#include "backend_cuda/device/exact/reduce.cuh"
#include "backend_cuda/device/exact/scatter.cuh"
#include "backend_cuda/device/exact/segments.cuh"
#include "backend_cuda/device/irregular/histogram.cuh"
#include "backend_cuda/device/irregular/positions.cuh"
#include "backend_cuda/device/segmented_fold.cuh"
#include "backend_cuda/device/select.cuh"
#include "backend_cuda/device/team.cuh"
#include "backend_cuda/device/tile_reduce.cuh"
#include "backend_cuda/device/tile_scan.cuh"
#include "backend_cuda/device/user/reduce_with.cuh"
#include "backend_cuda/device/words.cuh"

using namespace pp;

__global__ void dot(const Reduction<Sum<double>, float, true> job)
{
    reduce_tiles(job);
}

__global__ void scan(const Fold<LeastFloat<uint32_t>> fold, const TileStates states)
{
    scan_tile(fold, states);
}

__global__ void segmented_reduce(const Fold<Sum<double>> fold, const ValidatedOffsets validated,
                                 const TileStates states)
{
    reduce_segments(fold, validated, states);
}

__global__ void segmented_scan(const Fold<Product<float>> fold, const ValidatedOffsets validated,
                               const TileStates states)
{
    scan_segments(fold, validated, states);
}

__global__ void exact_dot(const ExactReduction job, const Products<float, double> products)
{
    reduce_exactly(job, products);
}

__global__ void exact_segments(const ExactSegments job, const Floats<double> items)
{
    sum_pieces(job, items);
}

__global__ void scatter_least(const Bins<SizedWords> bins, const SizedWords items,
                              const ScatterOutputs<Least<uint64_t>> outputs)
{
    __shared__ ScatterCache<Least<uint64_t>> cache;
    cache.scatter(bins, items, outputs);
}

__global__ void argmin(const uint64_t *keys, int64_t n, const GridReduce<FirstLeast> reduce,
                       const Result result)
{
    const KeyOrder<uint64_t>::Floats rank_of = {0};
    ulonglong2 best = FirstLeast::neutral();
    BlockRanges<uint64_t>(keys, n, gridDim.x)
        .for_each(blockIdx.x, [&](auto vector, uint64_t first) {
            for (const uint64_t key : vector.items)
                best = FirstLeast::combine(best, {rank_of(key), first++});
        });
    if (reduce(best) && threadIdx.x == 0)
        result.store(best.y);
}

__global__ void copy_if(const uint32_t *in, int64_t n, const Comparison<uint32_t, true> comparison,
                        uint32_t *out, const Selection selection)
{
    const StripedItems<uint32_t> own(in, n, blockIdx.x);
    const auto holds = comparison.predicate();
    auto selected = own.start_selecting<uint32_t>();
    own.for_each_stripe(
        [&](int, uint32_t item, bool exists) { selected.add(exists & holds(item), item); });
    selected.store(out, selection.await_place(blockIdx.x, selected.count), selection.room);
}

__global__ void where(const uint8_t *in, int64_t n, const Comparison<uint8_t, false> comparison,
                      const Positions positions, const Selection selection)
{
    positions.select(StripedItems<uint8_t>(in, n, blockIdx.x), comparison.predicate(), selection);
}

__global__ void histogram(const BlockRanges<uint64_t> ranges, const IndexBounds<uint64_t> bounds,
                          const PrivateBins few, const CachedBins many, const bool *passed)
{
    few.count(ranges, bounds);
    many.count(ranges, bounds, passed);
}

__global__ void gather(const uint4 *in, uint4 *out, size_t value_size, const uint32_t *index,
                       int64_t word_count)
{
    const Words words(in, out, value_size);
    WordBatch<warp_size, 4>(words, 0, 0, word_count).move<false>(in, out, index, 0u);
}

__global__ void block_sum(unsigned *counts, int64_t n)
{
    unsigned total;
    VectorOutput<unsigned>(counts, n).store(threadIdx.x,
                                            {{Block::exclusive_sum(counts[threadIdx.x], total)}});
}

// No operator's type takes more shared memory, of which a kernel may declare only 48 KiB.
struct Widest {
    struct alignas(UserFold::most_item_bytes) Item {
        int word;
    };
    static PP_DEVICE Item combine(const Item &a, const Item &b) { return {a.word + b.word}; }
};

__global__ void reduce_widest(const UserFold fold, const void *in, const ValidatedOffsets validated)
{
    reduce_segments_with(fold, Widest(), in, validated);
}

__global__ void reduce_widest_flat(const UserFold fold, const UserReduce reduce, const void *in)
{
    reduce_with(fold, reduce, Widest(), in);
}
