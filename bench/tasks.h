/* The untimed work on arrays: making inputs and checking outputs.
 *
 * A task maps an index to a number, and a Place adds those up, modulo 2^64, on all its threads.
 * Each thread has its own copy of the task, and gives it rising indices. No check needs a peer or
 * a second sort, so a run without peers is checked as well.
 */
#pragma once

#include "distributions.h"

namespace bench
{

struct FillKeys {
    Array keys;
    Distribution distribution;
    int64_t n;

    ANYWHERE uint64_t operator()(int64_t i) const
    {
        keys.set_bits(i, key_bits(distribution, keys.type, i, n));
        return 0;
    }
};

/* Values hold their first position, which shows whether a sort was stable. */
struct FillPositions {
    Array values;

    ANYWHERE uint64_t operator()(int64_t i) const
    {
        values.set_bits(i, i);
        return 0;
    }
};

/* Repeats a period of segments, and cuts the last segment at item n. */
struct FillOffsets {
    int32_t *offsets;
    Segments period;
    int64_t n;

    ANYWHERE uint64_t operator()(int64_t s) const
    {
        const int64_t offset =
            s / period.count * period.offsets[period.count] + period.offsets[s % period.count];
        offsets[s] = int32_t(offset < n ? offset : n);
        return 0;
    }
};

/* Fills an output with noise, so that a result that was never written is seen. */
struct Poison {
    Array array;

    ANYWHERE uint64_t operator()(int64_t i) const
    {
        array.set_bits(i, mix(~i));
        return 0;
    }
};

/* Equal for equal arrays. */
struct Fingerprint {
    Array array;

    ANYWHERE uint64_t operator()(int64_t i) const { return mix(mix(i) ^ array.bits(i)); }
};

/* Equal for arrays whose segments hold the same pairs, in any order. */
struct HashContents {
    Array keys, values;
    Cursor cursor;

    ANYWHERE uint64_t operator()(int64_t i)
    {
        cursor.seek(i);
        return mix(mix(mix(cursor.segment) ^ keys.bits(i)) ^ values.bits(i));
    }
};

/* Counts neighbours that are out of order, or that tie and have changed places. */
struct CountDisorder {
    Array keys, values;
    bool descending;
    Cursor cursor;

    ANYWHERE uint64_t operator()(int64_t i)
    {
        cursor.seek(i);
        if (i == cursor.begin)
            return 0;
        const uint64_t left = keys.rank(i - 1), right = keys.rank(i);
        if (left == right)
            return values.bits(i - 1) > values.bits(i);
        return (left > right) != descending;
    }
};

/* Turns an argsort's result into that of a sort of pairs. Counts indices that are out of range. */
struct FollowIndices {
    Array input, keys, indices;
    Cursor cursor;

    ANYWHERE uint64_t operator()(int64_t i)
    {
        cursor.seek(i);
        if (indices.bits(i) >= uint64_t(cursor.end - cursor.begin))
            return 1;
        const int64_t position = cursor.begin + int64_t(indices.bits(i));
        keys.set_bits(i, input.bits(position));
        indices.set_bits(i, position);
        return 0;
    }
};

/* Loose enough for any reasonable order of float additions. */
constexpr double float_tolerance = 1e-3;

/* Counts the outputs of an inclusive sum scan that do not follow from the one before. */
struct CountBadSteps {
    Array in, out;
    Cursor cursor;

    ANYWHERE uint64_t operator()(int64_t i)
    {
        cursor.seek(i);
        const bool first = i == cursor.begin;
        if (is_float(in.type)) {
            const double expected = (first ? 0 : out.real(i - 1)) + in.real(i);
            return !(fabs(out.real(i) - expected) <= float_tolerance * expected);
        }
        const uint64_t error = (first ? 0 : out.bits(i - 1)) + in.bits(i) - out.bits(i);
        return error << (64 - width_of(in.type)) != 0;
    }
};

/* Adds items, each times an odd weight drawn for its segment. The segments' sums, taken as
 * segments of one item, give the same total: exactly for integers, modulo their range, and nearly
 * for floats, which are added in fixed point. */
struct WeighItems {
    Array items;
    Cursor cursor; /* without offsets, each item is a segment */

    ANYWHERE uint64_t operator()(int64_t i)
    {
        if (cursor.segments.offsets)
            cursor.seek(i);
        const uint64_t weight = mix(cursor.segments.offsets ? cursor.segment : i) | 1;
        if (!is_float(items.type))
            return items.bits(i) * weight << (64 - width_of(items.type));
        const double fixed = fmin(fabs(items.real(i)) * 0x1p24, 0x1p62);
        return uint64_t(fixed) * (weight & 15);
    }
};

} // namespace bench
