// pack_strings: gives each tied row the word of its string, as core/columns/words.h defines it.
//
// It is a transform with a thread for each row.
#include "backend_cuda/columns/strings.cuh"

namespace pp
{
namespace
{

// For whole warps. A thread would wait for each sector of its string in turn, so if the warp's
// strings lie together, they are asked for at once.
PP_DEVICE void prefetch_together(String own)
{
    const uintptr_t end = __shfl_sync(all_lanes, own.start + own.length, warp_size - 1);
    if (lane_id() == 0 && end - own.start <= warp_size * head_bytes)
        prefetch_to_l2(reinterpret_cast<const void *>(own.start), end - own.start);
}

// For whole warps.
PP_DEVICE uint64_t prefixed_word(const Strings &strings, const pp_prefixes *prefixes, String own)
{
    prefetch_together(own);
    const int k =
        pp_search_trie(prefixes, reinterpret_cast<const uint8_t *>(own.start), own.length);
    const String prefix = {uintptr_t(strings.column.data) + prefixes->list[k].offset,
                           prefixes->list[k].length};
    const int lcp =
        strings.common_prefix(own.start, prefix.start, min(own.length, prefix.length), prefixes, k);
    const uint64_t bytes = strings.leading_bytes(own.start + lcp);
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
