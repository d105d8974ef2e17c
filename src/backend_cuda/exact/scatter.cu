// parprim_scatter_reduce. A bad index leaves the outputs untouched, unless those are skipped.
//
// The operators that never round use atomics behind a cache (device/exact/scatter.cuh). For a sum
// of floats, the items are sorted by index into scratch, and each run is then summed exactly and
// added to its output. The radix sort takes a pass for each byte that the indices span, whatever
// their pattern, and the sums do not depend on the range of the values.
#include "backend_cuda/common/dispatch.cuh"
#include "backend_cuda/common/validate_indices.cuh"
#include "backend_cuda/device/exact/scatter.cuh"
#include "backend_cuda/exact/segments.cuh"
#include "backend_cuda/runtime/compiled.h"
#include "backend_cuda/slots.h"
#include "backend_cuda/sort/sort.cuh"

namespace pp
{
namespace
{

using IndexedBins = Bins<SizedWords>;

// In both kernels, `passed` is null if nothing was validated.
template <class Op>
__global__ void __launch_bounds__(ScatterCache<Op>::threads, 4)
    scatter_kernel(const IndexedBins bins, const SizedWords items, const ScatterOutputs<Op> outputs,
                   const bool *passed)
{
    __shared__ ScatterCache<Op> cache;
    if (!passed || *passed)
        cache.scatter(bins, items, outputs);
}

template <class Op>
__global__ void copy_edges_kernel(const ScatterOutputs<Op> outputs, bool back)
{
    outputs.copy_edges(back);
}

template <class Key, class Item>
__global__ void __launch_bounds__(DepositCopy<Key, Item>::threads)
    copy_kernel(const IndexedBins bins, const Item *in, const DepositCopy<Key, Item> copy,
                const bool *passed)
{
    copy.fill(
        bins, [&](int64_t i) { return __ldg(in + i); }, passed);
}

// Launches the kernel or, if an input is a map, the function `fused` of device/user/deposits.cuh.
template <class Kernel, class Items, class Target>
parprim_status launch_deposits(const Session &session, Kernel kernel, const char *fused, Grid grid,
                               const IndexedBins &bins, const pp_fold_args &fold, Items items,
                               const Target &target, const bool *passed)
{
    if (!pp_is_map(bins.index.data) && !pp_is_map(fold.in))
        return launch(session, kernel, grid, bins, items, target, passed);
    const SizedWords words = {fold.in, int(pp_type_size(fold.in_type))};
    const auto source_of = [](const SizedWords &input) {
        return pp_is_map(input.data) ? source(input.data) : Argument(input);
    };
    return launch_compiled(session, {"deposits", fused}, grid,
                           {bins, source_of(bins.index), source_of(words), target, passed});
}

template <class Key, class Item>
parprim_status sum_by_sorting(Session &session, const pp_fold_args &fold, const IndexedBins &bins,
                              const bool *passed)
{
    pp_note_method(session.call, "sorted deposits");
    // The sort reads an array of items where it lies. A map is written out, and sorted in place.
    const bool is_map = pp_is_map(fold.in);
    Key *given_keys, *keys;
    Item *items;
    int64_t *count;
    PP_TRY(take_scratch(session, [&](Layout &layout) {
        keys = layout.add<Key>(bins.n);
        given_keys = is_map ? keys : layout.add<Key>(bins.n);
        items = layout.add<Item>(bins.n);
        count = layout.add<int64_t>(1);
    }));
    using Copy = DepositCopy<Key, Item>;
    PP_TRY(launch_deposits(session, copy_kernel<Key, Item>, "copy_maps",
                           {ceil_div(bins.n, Copy::threads * Copy::batch), Copy::threads}, bins,
                           fold, static_cast<const Item *>(fold.in),
                           Copy{given_keys, is_map ? items : nullptr}, passed));

    const parprim_type key_type = sizeof(Key) == 4 ? PARPRIM_U32 : PARPRIM_U64;
    PP_TRY(sort_copy(session.call, {{key_type},
                                    given_keys,
                                    bins.n,
                                    bins.n,
                                    keys,
                                    {items, sizeof(Item)},
                                    {},
                                    is_map ? items : fold.in}));
    pp_runs_args runs = {
        key_type, keys, nullptr, fold, {count, std::min<int64_t>(bins.n, bins.bound + 1)}};
    runs.fold.in = items;
    return sum_runs(session, runs,
                    {fold.out, fold.out_type, keys, sizeof(Key), nullptr, bins.bound});
}

template <class Op>
parprim_status reduce_by_atomics(Session &session, Op op, const pp_fold_args &fold,
                                 const IndexedBins &bins, const bool *passed)
{
    using Cache = ScatterCache<Op>;
    pp_note_method(session.call, "cached atomics");
    const int size = pp_type_size(fold.in_type);
    ScatterOutputs<Op> outputs = {op, fold.out, size, bins.bound * size};
    const auto copy_edges = [&](bool back) {
        return outputs.edges ? launch(session, copy_edges_kernel<Op>,
                                      {1, 2 * sizeof *outputs.edges}, outputs, back)
                             : PARPRIM_OK;
    };
    if (outputs.has_edges())
        PP_TRY(take_scratch(session, [&](Layout &layout) {
            outputs.edges = layout.add<typename ScatterOutputs<Op>::Word>(2);
        }));
    PP_TRY(copy_edges(false));
    PP_TRY(launch_deposits(session, scatter_kernel<Op>, "scatter_maps",
                           {ceil_div(bins.n, Cache::block_items), Cache::threads}, bins, fold,
                           SizedWords{fold.in, size}, outputs, passed));
    return copy_edges(true);
}

} // namespace

parprim_status scatter_reduce(pp_call *call, const pp_scatter_reduce_args *args)
{
    Session &session = Session::enqueuing(call);
    const pp_fold_args &fold = args->fold;
    const pp_index_array &index = args->index;
    const IndexedBins bins = {{index.data, int(pp_type_size(index.type))},
                              index.n,
                              uint64_t(index.base),
                              pp_index_bound(&index)};
    bool *passed = nullptr;
    if (!index.skips_outside)
        PP_TRY(validate_indices(session, index, passed));

    return with_operator(fold, [&](auto op) {
        using Op = decltype(op);
        using T = typename Op::Value;
        if constexpr (std::is_floating_point_v<T>) {
            // The core has refused a product.
            using Item = std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>;
            return bins.bound <= UINT32_MAX
                       ? sum_by_sorting<uint32_t, Item>(session, fold, bins, passed)
                       : sum_by_sorting<uint64_t, Item>(session, fold, bins, passed);
        } else {
            return reduce_by_atomics(session, op, fold, bins, passed);
        }
    });
}

} // namespace pp
