// The offsets of segments, and what the kernel that validates them leaves for later kernels.
#pragma once

#include "backend_cuda/device/publish.cuh"
#include "backend_cuda/device/warp.cuh"

namespace pp
{

// Offset s, for s from 0 to count, as a position counted from 0.
struct Offsets {
    const void *data;
    int64_t count;
    parprim_type type;
    int base;

    PP_HOST_DEVICE bool is_wide() const { return type == PARPRIM_I64 || type == PARPRIM_U64; }

    PP_DEVICE int64_t operator[](int64_t s) const
    {
        if (is_wide())
            return __ldg(static_cast<const uint64_t *>(data) + s) - base;
        const uint32_t bits = __ldg(static_cast<const uint32_t *>(data) + s);
        return (type == PARPRIM_I32 ? int64_t(int32_t(bits)) : int64_t(bits)) - base;
    }
};

// Each block of the validation takes a range of the offsets and writes its own verdict. So nothing
// has to be cleared first, and a warp reads all verdicts with one load.
struct ValidatedOffsets {
    static constexpr int most_ranges = 8 * warp_size;

    Offsets offsets;
    int64_t n;
    uint64_t limit;     // of a position: n, or less if the offsets' type cannot hold that
    int64_t range_size; // in offsets
    FaultSink sink;
    bool *is_bad;       // for each range
    int64_t *first_bad; // for each bad range

    // The index of tiles, if the call wants one. For t from 0 to `tiles`, it has the number of
    // segments that end in tiles before t.
    int64_t *first_segment = nullptr;
    int64_t tiles = 0;
    int tile_bits = 0;

    // The tile in which a segment ends is that of the item before its end, even if the segment is
    // empty. An end at position 0 is in the first tile.
    template <class Position>
    PP_DEVICE Position tile_of_end(Position end) const
    {
        return (max(end, Position(1)) - 1) >> tile_bits;
    }

    // For whole warps of later kernels.
    PP_DEVICE bool passed() const
    {
        const uint64_t own = reinterpret_cast<const uint64_t *>(is_bad)[lane_id()];
        return !__any_sync(all_lanes, own != 0);
    }

    // For whole warps of one later kernel.
    PP_DEVICE bool passed_or_report() const
    {
        if (passed())
            return true;
        if (blockIdx.x == gridDim.x - 1 && threadIdx.x == 0)
            report_first_bad();
        return false;
    }

  private:
    PP_DEVICE void report_first_bad() const
    {
        int first = 0;
        while (!is_bad[first])
            first++;
        const int64_t s = first_bad[first], base = offsets.base;
        const bool in_range = uint64_t(offsets[s]) <= uint64_t(n);
        report(sink, {in_range ? PP_FAULT_OFFSET_ORDER : PP_FAULT_OFFSET_RANGE, offsets.type, s,
                      offsets[s] + base, (in_range ? offsets[s - 1] : 0) + base, n + base});
    }
};

} // namespace pp
