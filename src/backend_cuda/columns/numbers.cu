// pack_numbers: appends fields of numeric columns to the word of each tied row.
//
// It is a transform with several inputs, in a striped arrangement. A thread keeps its rows' words
// in registers while it goes through the fields, so each word is written once.
#include "backend_cuda/columns/columns.cuh"
#include "core/columns/dictionary.h"

namespace pp
{
namespace
{

struct Fields {
    pp_field fields[PP_COLUMN_BATCH];
    int count;
    bool extends;
};

// pp_append_field with the digit found in 32 bits, which halves its instructions.
struct NarrowField {
    uint32_t flip, low, null_code, mask;
    int shift;
    uint64_t radix;

    static PP_DEVICE bool suits(const pp_field &field)
    {
        return field.shift + bit_length(field.greatest) <= 32;
    }

    PP_DEVICE explicit NarrowField(const pp_field &field)
        : flip(field.flip), low(field.low), null_code(field.null_code), mask(field.mask),
          shift(field.shift), radix(field.greatest + 1)
    {
    }

    template <class Word>
    PP_DEVICE Word append(Word word, uint32_t rank, bool is_valid) const
    {
        return word * Word(radix) + ((is_valid ? (rank ^ flip) - low : null_code) >> shift & mask);
    }
};

template <class Index>
PP_DEVICE unsigned flag_nulls(const pp_column &column, const Index (&rows)[row_batch])
{
    unsigned nulls = 0;
    if (column.validity) {
#pragma unroll
        for (int i = 0; i < row_batch; i++)
            nulls |= !pp_is_valid(&column, rows[i]) << i;
    }
    return nulls;
}

// Gives the low bits of each rank or, for an exception, those of its pp_compact_rank. Only a
// collision takes a branch, so the loads of the positions are in flight together. Its rank is then
// read again, which spares the registers to keep it.
template <class Compact, class Source, class Index>
PP_DEVICE void compact(Compact (&results)[row_batch],
                       const typename Source::Rank (&ranks)[row_batch], Index (&rows)[row_batch],
                       unsigned nulls, const pp_field &field, Source numbers)
{
    using Rank = typename Source::Rank;
    const pp_dictionary &dictionary = field.column.dictionary;
    const Rank low = field.range.low, span = field.range.high - field.range.low;
    const Compact below = low - field.range.exceptions_below, above = below + span;
    unsigned positions[row_batch], any_position = 0;
#pragma unroll
    for (int i = 0; i < row_batch; i++) {
        const bool is_outside = ranks[i] - low > span;
        const int home = pp_home_bucket(ranks[i], sizeof(Rank), dictionary.bits);
        positions[i] = is_outside ? __ldg(dictionary.positions + home) : 0;
        results[i] = !is_outside ? Compact(ranks[i]) : ranks[i] < low ? below : above;
    }
#pragma unroll
    for (const unsigned position : positions)
        any_position |= position;
    if (any_position & PP_COLLIDED) {
        make_opaque(rows);
#pragma unroll
        for (int i = 0; i < row_batch; i++)
            if (positions[i] & PP_COLLIDED && !(nulls >> i & 1))
                positions[i] = pp_position_of(&dictionary, sizeof(Rank), numbers.rank(rows[i]));
    }
#pragma unroll
    for (int i = 0; i < row_batch; i++)
        results[i] += positions[i];
}

// A column of few values has exceptions in nearly every row, so it is not worth testing.
template <class Rank>
PP_DEVICE bool may_have_exceptions(const pp_column_range &range, const Rank (&ranks)[row_batch])
{
    const Rank low = range.low, span = range.high - range.low;
    if (!range.exceptions || !span)
        return range.exceptions;
    bool is_any_outside = false;
#pragma unroll
    for (const Rank rank : ranks)
        is_any_outside |= rank - low > span;
    return is_any_outside;
}

template <class Word, class Rank>
PP_DEVICE void append_ranks(Word (&words)[row_batch], const Rank (&ranks)[row_batch],
                            unsigned nulls, const pp_field &field)
{
    if (NarrowField::suits(field)) {
        const NarrowField narrow(field);
#pragma unroll
        for (int i = 0; i < row_batch; i++)
            words[i] = narrow.append(words[i], ranks[i], !(nulls >> i & 1));
    } else {
#pragma unroll
        for (int i = 0; i < row_batch; i++)
            words[i] = pp_append_field(words[i], &field, ranks[i], !(nulls >> i & 1));
    }
}

template <bool HasExceptions, class Index, class Word, class Source>
PP_DEVICE void append(Word (&words)[row_batch], Index (&rows)[row_batch], const pp_field &field,
                      Source numbers)
{
    using Rank = typename Source::Rank;
    Rank ranks[row_batch];
#pragma unroll
    for (int i = 0; i < row_batch; i++)
        ranks[i] = numbers.bits(rows[i]);
    const unsigned nulls = flag_nulls(field.column, rows);
    numbers.to_ranks(ranks);

    const auto append_compact = [&](auto width) {
        decltype(width) results[row_batch];
        compact(results, ranks, rows, nulls, field, numbers);
        append_ranks(words, results, nulls, field);
    };
    if (!HasExceptions || !may_have_exceptions(field.range, ranks))
        append_ranks(words, ranks, nulls, field);
    else if (sizeof(Rank) == 4 || NarrowField::suits(field))
        append_compact(uint32_t());
    else
        append_compact(Rank());
}

template <class Index, class Word>
PP_DEVICE void append_buckets(Word (&words)[row_batch], const Index (&rows)[row_batch],
                              const pp_field &field)
{
    const pp_dictionary &dictionary = field.column.dictionary;
    const uint32_t first = field.range.low - field.range.exceptions_below;
    uint32_t ranks[row_batch];
#pragma unroll
    for (int i = 0; i < row_batch; i++)
        ranks[i] = __ldg(dictionary.row_buckets + rows[i]);
    const unsigned nulls = flag_nulls(field.column, rows);
#pragma unroll
    for (uint32_t &rank : ranks)
        rank = first + __ldg(dictionary.positions + rank) % PP_COLLIDED;
    const NarrowField narrow(field);
#pragma unroll
    for (int i = 0; i < row_batch; i++)
        words[i] = narrow.append(words[i], ranks[i], !(nulls >> i & 1));
}

// Keeps memory busy in the first round, while the block works on the field before.
PP_DEVICE void prefetch(const pp_field &field, int64_t first_row, int rows)
{
    const pp_column &column = field.column;
    const bool reads_buckets = pp_reads_buckets(&field, true);
    const void *const items = reads_buckets ? column.dictionary.row_buckets : column.data;
    const int size = reads_buckets ? sizeof(uint16_t) : pp_type_size(column.type);
    if (items)
        prefetch_to_l2(static_cast<const char *>(items) + first_row * size, rows * size);
}

// Looking up exceptions takes more registers, which other tables are spared.
template <bool HasExceptions, class Index, class Word>
__global__ void __launch_bounds__(column_threads, HasExceptions ? 3 : 4)
    pack_kernel(const __grid_constant__ Fields given, const Ties<Index> ties, Word *all_words)
{
    const int64_t first = int64_t(blockIdx.x) * block_rows;
    const int last = min(ties.count - first, int64_t(block_rows)) - 1;
    Index rows[row_batch];
    Word words[row_batch];
#pragma unroll
    for (int i = 0; i < row_batch; i++) {
        const int at = i * column_threads + threadIdx.x;
        rows[i] = ties.row(first + min(at, last));
        words[i] = given.extends && at <= last ? all_words[first + at] : 0;
    }

#pragma unroll 1
    for (int f = 0; f < given.count; f++) {
        const pp_field &field = given.fields[f];
        make_opaque(rows);
        if (!ties.runs && threadIdx.x == 0 && f + 1 < given.count)
            prefetch(given.fields[f + 1], first, last + 1);
        if (pp_reads_buckets(&field, !ties.runs))
            append_buckets(words, rows, field);
        else if (field.column.data)
            with_numbers(field.column,
                         [&](auto numbers) { append<HasExceptions>(words, rows, field, numbers); });
        else
            append_ranks<Word, uint32_t>(words, {}, flag_nulls(field.column, rows), field);
    }

#pragma unroll
    for (int i = 0; i < row_batch; i++)
        if (const int at = i * column_threads + threadIdx.x; at <= last) {
            all_words[first + at] = words[i];
            if (!ties.runs && !given.extends)
                ties.rows[first + at] = rows[i];
        }
}

} // namespace

parprim_status pack_numbers(pp_call *call, const pp_round *round, const pp_field *fields, int count,
                            bool extends)
{
    Fields given = {{}, count, extends};
    std::copy_n(fields, count, given.fields);
    const bool has_exceptions = std::any_of(fields, fields + count, [&](const pp_field &field) {
        return field.range.exceptions && !pp_reads_buckets(&field, !round->ties.runs);
    });
    return with_unsigned(round->ties.item_size, [&](auto index) {
        return with_unsigned(round->word_size, [&](auto word) {
            using Index = decltype(index);
            using Word = decltype(word);
            return launch(Session::enqueuing(call),
                          has_exceptions ? pack_kernel<true, Index, Word>
                                         : pack_kernel<false, Index, Word>,
                          {ceil_div(round->ties.count, block_rows), column_threads}, given,
                          Ties<Index>(round->ties), static_cast<Word *>(round->words));
        });
    });
}

} // namespace pp
