// What the GPU's selections share.
//
// A key's rank is its number in the key order, and its place is where a stable sort would put it.
// Every method here orders keys by rank and then by position. No two keys tie in that order, so
// ties are no special case.
#pragma once

#include "backend_cuda/common/batches.cuh"
#include "backend_cuda/common/kernel.cuh"
#include "backend_cuda/common/validate_offsets.cuh"
#include "core/key_order.h"

namespace pp
{

PP_DEVICE uint64_t ascending_rank(pp_sort_order order, uint64_t rank)
{
    return order.descending ? rank ^ pp_greatest_rank(order.key_type) : rank;
}

// Keys, and the indices that the caller is to get for them. Either array may be null.
struct Selected {
    void *keys, *indices;
    int key_size, index_size;

    // Room in scratch. Keys are always kept, since they are sorted.
    static Selected arrange(Layout &layout, const pp_partial_sort_args &args, int64_t n)
    {
        const int key_size = pp_type_size(args.order.key_type), index_size = args.index.size;
        void *const keys = layout.add<char>(n * key_size);
        return {keys, index_size ? layout.add<char>(n * index_size) : nullptr, key_size,
                index_size};
    }

    static Selected outputs_of(const pp_partial_sort_args &args)
    {
        return {args.out_keys, args.index.data, int(pp_type_size(args.order.key_type)),
                args.index.size};
    }

    PP_DEVICE void store(int64_t at, uint64_t key, uint64_t index) const
    {
        if (keys)
            store_bits(keys, key_size, at, key);
        if (indices)
            store_bits(indices, index_size, at, index);
    }
};

// The segments of a call. A flat array is one, and has no offsets.
struct Segments {
    ValidatedOffsets validation;

    static Segments whole(int64_t n) { return {{{nullptr, 1}, n}}; }

    PP_HOST_DEVICE bool is_flat() const { return !validation.offsets.data; }
    PP_HOST_DEVICE int64_t count() const { return validation.offsets.count; }

    PP_DEVICE int64_t start(int64_t s) const
    {
        return is_flat() ? s * validation.n : validation.offsets[s];
    }
};

// ---- tournament.cu ----

// Whether the tournament can take the call, and is quicker than a sort.
bool suits_tournament(const Session &session, const pp_partial_sort_args &args);

parprim_status run_tournament(Session &session, const pp_partial_sort_args &args);

// ---- partial_sample_sort.cu ----

// For a flat array of under 2^32 keys, and a k of up to a sixteenth of it.
parprim_status partial_sample_sort(const Session &session, const pp_partial_sort_args &args);

// ---- first_keys.cu ----

// A stable sort of these gives the same first k keys as that of the array.
struct Candidates {
    Selected items;
    int64_t n;
};

// For a flat array and a k of up to a quarter of it. The candidates lie in scratch.
parprim_status collect_first_keys(const Session &session, const pp_partial_sort_args &args,
                                  Candidates &candidates);

} // namespace pp
