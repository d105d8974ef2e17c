// The first launch of every segmented call. It validates the offsets, so that later kernels write
// nothing if one is bad, and can also find the first segment that ends in each tile of items.
#pragma once

#include "backend_cuda/common/kernel.cuh"
#include "backend_cuda/device/memory.cuh"
#include "backend_cuda/device/offsets.cuh"

namespace pp
{

struct PrefetchedItems {
    const char *data;
    int size;
};

struct OffsetValidation : ValidatedOffsets {
    // If this is set, with the index of tiles, memory fetches the first items while the next kernel
    // is launched.
    PrefetchedItems prefetched = {};

    OffsetValidation(const pp_segments &segments, int64_t n);

    // Asks for the index of tiles.
    void index_tiles(int tile_items);
    void arrange(Layout &layout);

    // Also zeroes `bytes` at `clear`, both multiples of 16, to spare the caller a launch.
    parprim_status run(Session &session, void *clear, size_t bytes);
};

} // namespace pp
