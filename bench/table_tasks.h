/* Tasks that make tables and check their order. */
#pragma once

#include "numbers.h"
#include "table.h"

namespace bench
{

/* One bit in a hundred is a null. The index counts bytes. */
struct FillValidity {
    uint8_t *validity;

    ANYWHERE uint64_t operator()(int64_t i) const
    {
        unsigned byte = 0;
        for (int bit = 0; bit < 8; bit++)
            byte |= unsigned(mix(~(8 * i + bit)) % 100 != 0) << bit;
        validity[i] = uint8_t(byte);
        return 0;
    }
};

enum class Strings : uint8_t { few_distinct, distinct, urls, equal, few_long };

/* Appends to a string or, with none, only counts the bytes. */
struct Speller {
    char *string;
    int32_t length = 0;

    ANYWHERE void put(char c)
    {
        if (string)
            string[length] = c;
        length++;
    }

    ANYWHERE void put_text(const char *text)
    {
        while (*text)
            put(*text++);
    }

    /* 6 to 32 letters, of which the first six differ for every number below 2^28. */
    ANYWHERE void put_word(int64_t number)
    {
        const int letters = 6 + int(mix(number) % 27);
        uint64_t digits = permuted(number, 1 << 28);
        for (int k = 0; k < letters; k++, digits /= 26) {
            if (k % 12 == 6)
                digits = mix(number << 8 | k);
            put(char('a' + digits % 26));
        }
    }
};

/* Runs twice: without `bytes` to find the lengths, and then with their offsets. */
struct SpellStrings {
    static constexpr int few_words = 2000, url_sections = 16;
    static constexpr int long_strings = 16, long_prefix = 1 << 16;

    Strings kind;
    int64_t rows;
    int32_t *lengths;
    const int32_t *offsets;
    char *bytes;

    ANYWHERE uint64_t operator()(int64_t row) const
    {
        Speller speller = {bytes ? bytes + offsets[row] : nullptr};
        if (kind == Strings::urls) {
            speller.put_text("https://www.example.org/catalogue/products/");
            speller.put_word(int64_t(mix(~row) % url_sections));
            speller.put('/');
        }
        if (kind == Strings::few_long && row % (rows / long_strings) == 0)
            for (int k = 0; k < long_prefix; k++)
                speller.put('m');
        if (kind == Strings::equal)
            speller.put_text("the same thirty-two bytes, again");
        else
            speller.put_word(kind == Strings::few_distinct ? int64_t(mix(~row) % few_words) : row);
        lengths[row] = speller.length;
        return 0;
    }
};

/* Rows in range, each of which strictly precedes the next, can only be the right permutation. */
struct CountBadRows {
    Table table;
    const int32_t *index;

    ANYWHERE bool is_row(int32_t row) const { return row >= 0 && row < table.rows; }

    ANYWHERE uint64_t operator()(int64_t i) const
    {
        return !is_row(index[i]) ||
               (i > 0 && is_row(index[i - 1]) && !table.precedes(index[i - 1], index[i]));
    }
};

} // namespace bench
