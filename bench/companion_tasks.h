/* Tasks that make the companions' inputs and check their outputs. Every check is exact. */
#pragma once

#include "numbers.h"

namespace bench
{

struct FillNumbers {
    Array array;
    Numbers numbers;

    ANYWHERE uint64_t operator()(int64_t i) const
    {
        array.set_bits(i, bits_of(numbers[i], array.type));
        return 0;
    }
};

struct CountWrongNumbers {
    Array array;
    Numbers numbers;

    ANYWHERE uint64_t operator()(int64_t i) const
    {
        return array.bits(i) != bits_of(numbers[i], array.type);
    }
};

/* Opaque values of whole 32-bit words, each of which tells the position that it came from. */
struct Values {
    Array array;

    ANYWHERE static uint32_t word(uint32_t origin, int k) { return origin + k * 0x9e3779b9; }
    ANYWHERE int words() const { return int(size_of(array.type) / 4); }
    ANYWHERE uint32_t *at(int64_t i) const { return array.as<uint32_t>() + i * words(); }
    ANYWHERE uint32_t origin(int64_t i) const { return *at(i); }

    ANYWHERE void set(int64_t i, int64_t origin) const
    {
        for (int k = 0; k < words(); k++)
            at(i)[k] = word(uint32_t(origin), k);
    }

    ANYWHERE bool came_from(int64_t i, int64_t origin) const
    {
        for (int k = 0; k < words(); k++)
            if (at(i)[k] != word(uint32_t(origin), k))
                return false;
        return true;
    }
};

struct FillValues {
    Values values;

    ANYWHERE uint64_t operator()(int64_t i) const
    {
        values.set(i, i);
        return 0;
    }
};

/* Checks a gather or a scatter. A fill is a gather with no indices, which read as zeros. */
struct CountMisplaced {
    Array index;
    Values out;
    bool scattered;

    ANYWHERE uint64_t operator()(int64_t i) const
    {
        const auto other = int64_t(index.bits(i));
        return scattered ? !out.came_from(other, i) : !out.came_from(i, other);
    }
};

/* Counts the stencil's items that are below a limit. Neither is negative, so bits order them. */
struct CountPassing {
    Array stencil;
    uint64_t limit;

    ANYWHERE uint64_t operator()(int64_t i) const { return stencil.bits(i) < limit; }
};

/* A copy_if with the right count is right if its outputs passed, and are whole and in order. */
struct CountBadCopies {
    CountPassing passes;
    int64_t n;
    Values out;

    ANYWHERE uint64_t operator()(int64_t i) const
    {
        const int64_t origin = out.origin(i);
        return origin >= n || !passes(origin) || !out.came_from(i, origin) ||
               (i > 0 && out.origin(i - 1) >= origin);
    }
};

/* Checks each run's sum at its first item. A run's key is its number. */
struct CountBadRuns {
    Array keys, values, sums;
    int64_t n;

    ANYWHERE uint64_t operator()(int64_t i) const
    {
        const uint64_t run = keys.bits(i);
        if (i > 0 && keys.bits(i - 1) == run)
            return 0;
        double sum = 0;
        for (; i < n && keys.bits(i) == run; i++)
            sum += values.real(i);
        return sums.real(int64_t(run)) != sum;
    }
};

/* Checks each needle against the keys on both sides of its place. Keys are unsigned. */
struct CountBadBounds {
    Array sorted;
    int64_t n_sorted;
    Array needles, index;
    bool upper;

    ANYWHERE bool goes_after(int64_t place, uint64_t needle) const
    {
        return upper ? sorted.bits(place) <= needle : sorted.bits(place) < needle;
    }

    ANYWHERE uint64_t operator()(int64_t i) const
    {
        const auto place = int64_t(index.bits(i));
        const uint64_t needle = needles.bits(i);
        return place > n_sorted || (place > 0 && !goes_after(place - 1, needle)) ||
               (place < n_sorted && goes_after(place, needle));
    }
};

/* Counts the items that an argmin or argmax should have preferred to its choice. */
struct CountBetter {
    Array items;
    int64_t choice;
    bool greatest;

    ANYWHERE uint64_t operator()(int64_t i) const
    {
        const uint64_t rank = items.rank(i), chosen = items.rank(choice);
        return rank == chosen ? i < choice : (rank > chosen) == greatest;
    }
};

/* The dot product of floats that are whole numbers. */
struct AddProducts {
    Array x, y;

    ANYWHERE uint64_t operator()(int64_t i) const { return int64_t(x.real(i) * y.real(i)); }
};

} // namespace bench
