// Sorts a sample of the tied rows' strings, from which core/columns/prefixes.h chooses the prefixes
// that the strings' first words skip.
//
// It is a bitonic sort in one block, with a thread for each string. Most columns have no common
// prefix, and a comparison of the strings' first bytes shows that without sorting them.
#include "backend_cuda/columns/strings.cuh"

namespace pp
{
namespace
{

struct Sampled {
    uintptr_t start;
    int length;
    // Two strings share at least the lesser of their LCPs with a third, so a comparison can begin
    // there.
    int lcp_with_first;
};

// For all threads of the block: whether enough strings begin alike for pp_find_cut to notice.
PP_DEVICE bool may_have_prefixes(const Strings &strings, Sampled own, int count)
{
    __shared__ uint64_t heads[PP_MAX_SAMPLES];
    const bool is_long = own.length > PP_START_BYTES;
    const uint64_t head = heads[threadIdx.x] = is_long ? strings.leading_bytes(own.start) : 0;
    __syncthreads();
    int with_short = 0, with_long = 0;
#pragma unroll 8
    for (int i = 0; i < count; i++) {
        const uint64_t difference = head ^ heads[i];
        with_short += difference < 1ull << (64 - 8 * PP_SHORT_PREFIX);
        with_long += difference < 1ull << (64 - 8 * PP_LONG_PREFIX);
    }
    return __syncthreads_or(is_long &&
                            (with_short >= PP_MANY_STRINGS || with_long >= PP_FEW_STRINGS));
}

// For whole warps.
PP_DEVICE int lcp_of(const Strings &strings, Sampled a, Sampled b)
{
    const int known = min(a.lcp_with_first, b.lcp_with_first);
    return known +
           strings.common_prefix(a.start + known, b.start + known, min(a.length, b.length) - known);
}

PP_DEVICE int byte_after(Sampled string, int lcp)
{
    return byte_or_end({string.start, string.length}, lcp);
}

// For all threads of the block. Both threads of a pair compare it, and each keeps one string.
PP_DEVICE Sampled sort_sample(const Strings &strings, Sampled own, int count, Sampled *all)
{
    for (int width = 2; width <= count; width *= 2) {
        for (int distance = width / 2; distance; distance /= 2) {
            __syncthreads();
            all[threadIdx.x] = own;
            __syncthreads();
            const Sampled other = all[threadIdx.x ^ distance];
            const int lcp = lcp_of(strings, own, other);
            const int order = byte_after(own, lcp) - byte_after(other, lcp);
            const bool keeps_lesser = !(threadIdx.x & distance) == !(threadIdx.x & width);
            if (keeps_lesser ? order > 0 : order < 0)
                own = other;
        }
    }
    return own;
}

// For all threads of the block. A level has at most as many intervals as the sample has strings.
PP_DEVICE void choose_prefixes(pp_string_sample &sample, int count, pp_prefixes *prefixes)
{
    __shared__ pp_trie_level level;
    if (threadIdx.x == 0)
        sample.count = count, level = pp_start_trie(&sample);
    for (__syncthreads(); level.begin < level.end; __syncthreads()) {
        if (const int k = level.begin + threadIdx.x; k < level.end)
            pp_examine_interval(&sample, k);
        __syncthreads();
        if (threadIdx.x == 0)
            level = pp_split_level(&sample, level, prefixes);
    }
    if (threadIdx.x == 0)
        pp_choose_prefixes(&sample, prefixes);
    __syncthreads();
}

// For all threads of the block.
PP_DEVICE void copy_heads(const Strings &strings, pp_prefixes *prefixes)
{
    for (int i = threadIdx.x; i < prefixes->count * PP_HEAD_WORDS; i += blockDim.x) {
        const int k = i / PP_HEAD_WORDS, word = i % PP_HEAD_WORDS;
        const int at = word * chunk_bytes - sector_bytes;
        const uintptr_t start = uintptr_t(strings.column.data) + prefixes->list[k].offset;
        prefixes->heads[word][k] =
            at >= 0 && at < prefixes->list[k].length ? strings.chunk(start + at) : 0;
    }
}

// Threads beyond the sample have empty strings, which the sort keeps apart from the others.
template <class Index>
__global__ void __launch_bounds__(PP_MAX_SAMPLES)
    prefix_kernel(const Strings strings, const Ties<Index> ties, int count, pp_prefixes *prefixes)
{
    __shared__ Sampled all[PP_MAX_SAMPLES];
    __shared__ pp_string_sample sample;
    release_next_kernel();
    const int64_t row = ties.row(pp_sampled_row(threadIdx.x % count, count, ties.count));
    const String whole = strings.from(row, 0);
    const bool is_sampled = threadIdx.x < count && pp_is_valid(&strings.column, row);
    Sampled own = {whole.start, is_sampled ? pp_sampled_length(whole.length, ties.count) : 0};
    all[threadIdx.x] = own;
    if (!may_have_prefixes(strings, own, count)) {
        prefixes->count = 0;
        return;
    }

    own.lcp_with_first = lcp_of(strings, own, all[0]);
    own = sort_sample(strings, own, count, all);
    __syncthreads();
    all[threadIdx.x] = own;
    __syncthreads();
    const int lcp = lcp_of(strings, own, all[max(int(threadIdx.x), 1) - 1]);
    sample.strings[threadIdx.x] = {int64_t(own.start - uintptr_t(strings.column.data)), own.length,
                                   lcp, uint8_t(byte_after(own, lcp))};
    choose_prefixes(sample, count, prefixes);
    copy_heads(strings, prefixes);
}

} // namespace

parprim_status find_prefixes(const Session &session, const pp_round &round, const Strings &strings)
{
    const int count = pp_string_sample_size(round.ties.count);
    return with_unsigned(round.ties.item_size, [&](auto index) {
        using Index = decltype(index);
        return launch(session, prefix_kernel<Index>, {1, std::max(count, warp_size)}, strings,
                      Ties<Index>(round.ties), count, round.prefixes);
    });
}

} // namespace pp
