// Reads and compares the strings of a column. A comparison that outlasts a few cache lines becomes
// warp-cooperative, so that long strings are read by coalesced loads.
#pragma once

#include "backend_cuda/columns/columns.cuh"

namespace pp
{

// A thread compares this many bytes by itself. Beyond them, it is faster for the warp to help.
constexpr int own_bytes = 512;
constexpr int chunk_bytes = 8, chunks_in_flight = 4;
constexpr int sector_bytes = 32, sector_chunks = sector_bytes / chunk_bytes;

// A head has this many bytes of its prefix, with room for a sector on each side.
constexpr int head_bytes = (PP_HEAD_WORDS - 1) * chunk_bytes - 2 * sector_bytes;

PP_DEVICE uint64_t big_endian(uint64_t bytes)
{
    return uint64_t(__byte_perm(bytes, 0, 0x0123)) << 32 | __byte_perm(bytes >> 32, 0, 0x0123);
}

struct String {
    uintptr_t start;
    int64_t length;
};

struct Strings {
    pp_column column;
    uintptr_t begin, end; // of the bytes that may be read

    PP_DEVICE String from(int64_t row, int64_t depth) const
    {
        const int64_t offset = string_offset(column, row) + depth;
        return {uintptr_t(column.data) + offset, string_offset(column, row + 1) - offset};
    }

    // Eight bytes in memory's order, whichever strings they belong to.
    PP_DEVICE uint64_t chunk(uintptr_t at) const
    {
        const uintptr_t aligned = at - at % chunk_bytes;
        if (aligned >= begin && aligned + 2 * chunk_bytes <= end) {
            const auto *const words = reinterpret_cast<const uint64_t *>(aligned);
            const int shift = at % chunk_bytes * 8;
            return __ldg(words) >> shift | __ldg(words + 1) << 1 << (63 - shift);
        }
        uint64_t bytes = 0;
#pragma unroll 1
        for (int i = 0; i < chunk_bytes && at + i < end; i++)
            bytes |= uint64_t(__ldg(reinterpret_cast<const uint8_t *>(at) + i)) << 8 * i;
        return bytes;
    }

    // The same bytes in big-endian order.
    PP_DEVICE uint64_t leading_bytes(uintptr_t at) const
    {
        return big_endian(chunk(at));
    }

    // Where two strings first differ in the chunk at `at`, or `limit` if that comes sooner or they
    // do not.
    PP_DEVICE int mismatch(uintptr_t a, uintptr_t b, int at, int limit) const
    {
        const uint64_t difference = at < limit ? chunk(a + at) ^ chunk(b + at) : 0;
        return difference ? min(at + (__ffsll(difference) - 1) / 8, limit) : limit;
    }

    // Where two strings first differ, or `limit` if that comes sooner. Neighbouring threads read
    // different cache lines of `a`, which makes its loads the cost, so it is read in aligned
    // sectors and `b` is shifted to match. Near the ends of the column that would read too far.
    // The words of `b` are `Stride` apart, from the one at `words` that has `skew` bytes before it.
    template <int Stride>
    PP_DEVICE int mismatch_alone(uintptr_t a, uintptr_t b, const uint64_t *words, int skew,
                                 int limit) const
    {
        if (min(a, b) < begin + 2 * sector_bytes || max(a, b) + limit + 2 * sector_bytes > end) {
            int lcp = limit;
#pragma unroll 1
            for (int at = 0; at < limit && lcp == limit; at += chunk_bytes)
                lcp = mismatch(a, b, at, limit);
            return lcp;
        }
        int at = -int(a % sector_bytes);
        const int shift = ((skew + at) & (chunk_bytes - 1)) * 8;
        const auto *own = reinterpret_cast<const ulonglong2 *>(a + at);
        const uint64_t *other = words + ((skew + at) >> 3) * Stride;
#pragma unroll 1
        for (uint64_t carried = __ldg(other); at < limit;
             own += 2, other += sector_chunks * Stride) {
            const ulonglong2 low = __ldg(own), high = __ldg(own + 1);
            uint64_t differences[sector_chunks] = {low.x, low.y, high.x, high.y}, any = 0;
#pragma unroll
            for (int i = 0; i < sector_chunks; i++) {
                const uint64_t next = __ldg(other + (i + 1) * Stride);
                differences[i] ^= carried >> shift | next << 1 << (63 - shift);
                carried = next;
            }
            if (at < 0) {
                // The first sector begins before the strings.
#pragma unroll
                for (int i = 0; i < sector_chunks; i++) {
                    const int before = min(max(-at - i * chunk_bytes, 0), chunk_bytes);
                    differences[i] &= UINT64_MAX << 4 * before << 4 * before;
                }
            }
#pragma unroll
            for (int i = 0; i < sector_chunks; i++)
                any |= differences[i];
            if (any) {
#pragma unroll
                for (int i = 0; i < sector_chunks; i++)
                    if (differences[i])
                        return min(at + i * chunk_bytes + (__ffsll(differences[i]) - 1) / 8, limit);
            }
            at += sector_bytes;
        }
        return limit;
    }

    PP_DEVICE int mismatch_alone(uintptr_t a, uintptr_t b, int limit) const
    {
        const int skew = b % chunk_bytes;
        return mismatch_alone<1>(a, b, reinterpret_cast<const uint64_t *>(b - skew), skew, limit);
    }

    // For whole warps, with one pair of strings for all lanes.
    PP_DEVICE int mismatch_together(uintptr_t a, uintptr_t b, int limit) const
    {
        constexpr int warp_bytes = warp_size * chunk_bytes;
        for (int at = own_bytes; at < limit; at += chunks_in_flight * warp_bytes) {
            int found = limit;
#pragma unroll
            for (int i = 0; i < chunks_in_flight; i++)
                found = min(found,
                            mismatch(a, b, at + i * warp_bytes + lane_id() * chunk_bytes, limit));
            if (!__any_sync(all_lanes, found < limit))
                continue;
            for (int distance = warp_size / 2; distance; distance /= 2)
                found = min(found, __shfl_xor_sync(all_lanes, found, distance));
            return found;
        }
        return limit;
    }

    // For whole warps: the LCP of each lane's two strings, up to its limit.
    PP_DEVICE int common_prefix(uintptr_t a, uintptr_t b, int limit) const
    {
        const int own_limit = min(limit, own_bytes);
        int lcp = a != b && limit ? mismatch_alone(a, b, own_limit) : limit;
        for (unsigned lanes =
                 __ballot_sync(all_lanes, a != b && lcp == own_bytes && limit > own_bytes);
             lanes; lanes &= lanes - 1) {
            const int lane = __ffs(lanes) - 1;
            const int found =
                mismatch_together(__shfl_sync(all_lanes, a, lane), __shfl_sync(all_lanes, b, lane),
                                  __shfl_sync(all_lanes, limit, lane));
            if (lane == lane_id())
                lcp = found;
        }
        return lcp;
    }

    // The same, where `b` is prefix k.
    PP_DEVICE int common_prefix(uintptr_t a, uintptr_t b, int limit, const pp_prefixes *prefixes,
                                int k) const
    {
        const int head_limit = min(limit, head_bytes);
        const uint64_t *const head = &prefixes->heads[sector_chunks][k];
        const int lcp = limit ? mismatch_alone<PP_MAX_PREFIXES>(a, b, head, 0, head_limit) : 0;
        return lcp + common_prefix(a + lcp, b + lcp, lcp == head_bytes ? limit - lcp : 0);
    }
};

// The string's byte at `at`, or -1 if it ends there.
PP_DEVICE int byte_or_end(String string, int at)
{
    return at < string.length ? __ldg(reinterpret_cast<const uint8_t *>(string.start) + at) : -1;
}

// Enqueues the kernel that sets the round's prefixes. The next kernel may start early.
parprim_status find_prefixes(const Session &session, const pp_round &round, const Strings &strings);

} // namespace pp
