// pack_strings: gives each tied row the word of its string, as core/columns/words.h defines it.
//
// It is a transform with a thread for each row. Strings that skip prefixes are compared in shared
// memory if a warp's are short and lie together, which takes far fewer instructions.
#include "backend_cuda/columns/strings.cuh"

namespace pp
{
namespace
{

// A string's prefix, their LCP, and the 8 bytes that follow that, the first of them highest.
struct Match {
    int k, lcp;
    uint64_t bytes;
};

// A warp's strings in shared memory.
struct Stage {
    static constexpr int piece_bytes = sizeof(uint4), room = 80 * warp_size;

    // The last piece is for reads past a string's end.
    uint4 pieces[room / piece_bytes + 1];

    // For whole warps. Returns where the thread's string now is, or -1 to all if they do not fit.
    // Strings of whole sectors stay too: they would share a few banks, and are quick where they
    // lie.
    PP_DEVICE int fill(const Strings &strings, String own)
    {
        const uintptr_t own_end = own.start + own.length;
        const uintptr_t first = __shfl_sync(all_lanes, own.start, 0) / piece_bytes * piece_bytes;
        const uintptr_t end = __shfl_sync(all_lanes, own_end, warp_size - 1);
        const bool fits = own.start >= first && own_end <= end && own.length <= head_bytes &&
                          end - first <= room && first >= strings.begin &&
                          end + piece_bytes <= strings.end;
        const int in_sectors = __popc(__ballot_sync(all_lanes, own.length % sector_bytes == 0));
        if (__any_sync(all_lanes, !fits) || in_sectors > warp_size / 2)
            return -1;
        const int count = ceil_div(int(end - first), piece_bytes);
#pragma unroll
        for (int i = 0; i < room / piece_bytes; i += warp_size)
            if (i + lane_id() < count)
                pieces[i + lane_id()] =
                    __ldg(reinterpret_cast<const uint4 *>(first) + i + lane_id());
        __syncwarp();
        return own.start - first;
    }

    // Eight bytes in memory's order.
    PP_DEVICE uint64_t chunk(unsigned at) const
    {
        const uint32_t *const words = reinterpret_cast<const uint32_t *>(pieces) + at / 4;
        return uint64_t(__funnelshift_r(words[1], words[2], 8 * at)) << 32 |
               __funnelshift_r(words[0], words[1], 8 * at);
    }

    PP_DEVICE Match match(const pp_prefixes *prefixes, int start, int length) const
    {
        const int k =
            pp_search_trie(prefixes, reinterpret_cast<const uint8_t *>(pieces) + start, length);
        const int limit = min(length, prefixes->list[k].length);
        const uint64_t *head = &prefixes->heads[sector_chunks][k];
        uint64_t difference = 0;
        int at = 0;
#pragma unroll 1
        for (; at < limit && !difference; at += chunk_bytes, head += PP_MAX_PREFIXES)
            difference = chunk(start + at) ^ __ldg(head);
        const int lcp =
            difference ? min(at - chunk_bytes + (__ffsll(difference) - 1) / 8, limit) : limit;
        return {k, lcp, big_endian(chunk(start + lcp))};
    }
};

PP_DEVICE String prefix_at(const Strings &strings, const pp_prefixes *prefixes, int k)
{
    return {uintptr_t(strings.column.data) + prefixes->list[k].offset, prefixes->list[k].length};
}

// For whole warps.
PP_DEVICE Match match_in_place(const Strings &strings, const pp_prefixes *prefixes, String own)
{
    const int k =
        pp_search_trie(prefixes, reinterpret_cast<const uint8_t *>(own.start), own.length);
    const String prefix = prefix_at(strings, prefixes, k);
    const int lcp =
        strings.common_prefix(own.start, prefix.start, min(own.length, prefix.length), prefixes, k);
    return {k, lcp, strings.leading_bytes(own.start + lcp)};
}

// For whole warps.
PP_DEVICE uint64_t prefixed_word(const Strings &strings, const pp_prefixes *prefixes, String own)
{
    __shared__ Stage stages[column_warps];
    Stage &stage = stages[warp_id()];
    const int start = stage.fill(strings, own);
    const auto [k, lcp, bytes] = start >= 0 ? stage.match(prefixes, start, own.length)
                                            : match_in_place(strings, prefixes, own);
    const String prefix = prefix_at(strings, prefixes, k);
    if (lcp == prefix.length)
        return pp_prefixed_word(&strings.column, pp_has_short_codes(prefixes), k, bytes,
                                own.length - lcp);
    return pp_gap_word(&strings.column, prefixes, k, lcp,
                       byte_or_end(own, lcp) > byte_or_end(prefix, lcp), bytes, own.length - lcp);
}

template <class Index>
__global__ void __launch_bounds__(column_threads)
    start_kernel(const Strings strings, const Ties<Index> ties, const pp_prefixes *prefixes,
                 uint64_t *words)
{
    const int64_t i = int64_t(blockIdx.x) * column_threads + threadIdx.x;
    await_previous_kernel();
    const Index row = ties.row(min(i, ties.count - 1));
    const String own = strings.from(row, 0);
    const uint64_t word =
        pp_skips_prefixes(prefixes)
            ? prefixed_word(strings, prefixes, own)
            : pp_start_word(&strings.column, strings.leading_bytes(own.start), own.length);
    if (i >= ties.count)
        return;
    words[i] = pp_is_valid(&strings.column, row) ? word : pp_null_word(&strings.column);
    if (!ties.runs)
        ties.rows[i] = row;
}

template <class Index>
__global__ void __launch_bounds__(column_threads)
    rest_kernel(const Strings strings, const Ties<Index> ties, uint64_t *words)
{
    const int64_t i = int64_t(blockIdx.x) * column_threads + threadIdx.x;
    String own = {}, pivot = {};
    if (i < ties.count) {
        const Index run = ties.runs[i];
        const int64_t depth = ties.depths[run];
        own = strings.from(ties.rows[i], depth);
        pivot =
            strings.from(ties.rows[pp_pivot(ties.starts[run], ties.starts[run + 1], depth)], depth);
    }
    const int lcp = strings.common_prefix(own.start, pivot.start,
                                          min(min(own.length, pivot.length), int64_t(PP_MAX_LCP)));
    if (i >= ties.count)
        return;

    const uint64_t bytes = lcp < own.length ? strings.leading_bytes(own.start + lcp) : 0;
    const bool is_above =
        lcp < own.length &&
        (lcp == pivot.length || bytes >> 56 > uint8_t(strings.chunk(pivot.start + lcp)));
    words[i] = pp_rest_word(&strings.column, lcp, is_above, bytes, own.length - lcp);
}

} // namespace

parprim_status pack_strings(pp_call *call, const pp_round *round, const pp_column *column,
                            const pp_column_range *range)
{
    const Strings strings = {*column, uintptr_t(column->data) + range->low,
                             uintptr_t(column->data) + range->high};
    const Session &session = Session::enqueuing(call);
    Grid grid = {ceil_div(round->ties.count, column_threads), column_threads};
    if (round->prefixes) {
        PP_TRY(find_prefixes(session, *round, strings));
        grid.start = Start::early;
    }
    return with_unsigned(round->ties.item_size, [&](auto index) {
        using Index = decltype(index);
        const Ties<Index> ties(round->ties);
        uint64_t *const words = static_cast<uint64_t *>(round->words);
        return round->kind == PP_STRING_START
                   ? launch(session, start_kernel<Index>, grid, strings, ties, round->prefixes,
                            words)
                   : launch(session, rest_kernel<Index>, grid, strings, ties, words);
    });
}

} // namespace pp
