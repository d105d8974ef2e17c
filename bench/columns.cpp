/* The cases of argsort_columns: tables of numbers, with and without nulls, and of strings. */
#include "arrays.h"
#include "cases.h"
#include "scratch.h"
#include "table.h"
#include "task.h"

namespace bench
{
namespace
{

/* 32-bit offsets reach no further with the longer strings. */
constexpr int64_t most_strings = 1 << 24;

/* One bit in a hundred is a null. The index counts bytes. */
struct FillValidity {
    uint8_t *validity;

    ANYWHERE void operator()(int64_t i) const
    {
        unsigned byte = 0;
        for (int bit = 0; bit < 8; bit++)
            byte |= unsigned(mix(~(8 * i + bit)) % 100 != 0) << bit;
        validity[i] = uint8_t(byte);
    }
};

/* How a table's I32 numbers are changed to make their range wide. */
enum class Widening : uint8_t { none, sentinel, outliers, ids };

struct WidenNumbers {
    static constexpr int outliers_in_a_column = 20;

    Widening widening;
    int64_t rows;
    int32_t *numbers;

    ANYWHERE void operator()(int64_t i) const
    {
        if (widening == Widening::sentinel && i % rows == rows / 2)
            numbers[i] = INT32_MIN;
        if (widening == Widening::outliers && mix(~i) % (rows / outliers_in_a_column) == 0)
            numbers[i] = int32_t(mix(i));
        if (widening == Widening::ids)
            numbers[i] = int32_t(mix(numbers[i]));
    }
};

enum class Strings : uint8_t {
    few_distinct,
    distinct,
    urls,
    equal,
    few_long,
    eight, /* letters, as those that follow have after a prefix */
    after_prefix,
    after_prefixes,
    after_sites
};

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
    static constexpr int prefixes = 5, sites = 48, rows_for_one_without = 1000;

    Strings kind;
    int64_t rows;
    int32_t *lengths;
    const int32_t *offsets;
    char *bytes;

    ANYWHERE void operator()(int64_t row) const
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
        if (kind == Strings::after_prefix)
            for (int k = 0; k < 7; k++)
                speller.put_text("results/");
        if (kind == Strings::after_prefixes && mix(~row) % rows_for_one_without) {
            speller.put_text("/scratch/project/simulation/run-");
            speller.put(char('0' + mix(row) % prefixes));
            speller.put_text("/output/checkpoints/at-");
        }
        if (kind == Strings::after_sites) {
            const uint64_t site = mix(~row) % sites;
            speller.put_text("https://");
            for (uint64_t k = 0; k < 11 + site; k++)
                speller.put(char('a' + mix(site << 8 | k) % 26));
            speller.put('/');
        }
        if (kind >= Strings::eight)
            for (int k = 0; k < 8; k++)
                speller.put(char('a' + mix(row << 3 | k) % 26));
        else if (kind == Strings::equal)
            speller.put_text("the same thirty-two bytes, again");
        else
            speller.put_word(kind == Strings::few_distinct ? int64_t(mix(~row) % few_words) : row);
        lengths[row] = speller.length;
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

struct NumberColumns {
    const char *name;
    int columns;
    Distribution distribution;
    bool has_nulls;
    parprim_type type = i32;
    Widening widening = Widening::none;
};

constexpr NumberColumns number_tables[] = {
    {"1xi32/to-100", 1, Distribution::to_100, false},
    {"1xi32/to-100-nulls", 1, Distribution::to_100, true},
    {"1xi32/full", 1, Distribution::uniform, false},
    {"1xi32/full-nulls", 1, Distribution::uniform, true},
    {"8xi32/to-100", 8, Distribution::to_100, false},
    {"8xi32/to-100-nulls", 8, Distribution::to_100, true},
    {"8xi32/full", 8, Distribution::uniform, false},
    {"8xi32/full-nulls", 8, Distribution::uniform, true},
    {"8xi32/to-100-sentinels", 8, Distribution::to_100, false, i32, Widening::sentinel},
    {"8xi32/to-100-nulls-outliers", 8, Distribution::to_100, true, i32, Widening::outliers},
    {"8xi32/to-100-as-ids", 8, Distribution::to_100, false, i32, Widening::ids},
    {"8xi32/flags", 8, Distribution::flags, false},
    {"8xf64/flags", 8, Distribution::flags, false, f64},
};

struct StringColumn {
    const char *name;
    Strings kind;
};

constexpr StringColumn string_tables[] = {
    {"string/2000", Strings::few_distinct},
    {"string/distinct", Strings::distinct},
    {"string/urls", Strings::urls},
    {"string/equal", Strings::equal},
    {"string/few-long", Strings::few_long},
    {"string/8-letters", Strings::eight},
    {"string/8-after-56", Strings::after_prefix},
    {"string/8-after-5-prefixes", Strings::after_prefixes},
    {"string/8-after-48-prefixes", Strings::after_sites},
};

Table make_table(Contest &c, const NumberColumns &spec, int64_t rows)
{
    Place &place = c.place;
    const int64_t total = rows * spec.columns;
    const Array numbers = place.array(Buffer::items, spec.type, total);
    fill_keys(place, numbers, total, spec.distribution);
    if (spec.widening != Widening::none)
        place.for_each(total, WidenNumbers{spec.widening, rows, numbers.as<int32_t>()});

    Table table = {rows, spec.columns, spec.type, numbers.data};
    if (spec.has_nulls) {
        auto *validity = place.array(Buffer::validity, PARPRIM_U8, total / 8).as<uint8_t>();
        place.for_each(total / 8, FillValidity{validity});
        table.validity = validity;
    }
    return table;
}

Table make_table(Contest &c, const StringColumn &spec, int64_t rows)
{
    Place &place = c.place;
    auto *lengths = place.array(Buffer::values, PARPRIM_I32, rows).as<int32_t>();
    auto *offsets = place.array(Buffer::offsets, PARPRIM_I32, rows + 1).as<int32_t>();
    place.for_each(rows, SpellStrings{spec.kind, rows, lengths, nullptr, nullptr});

    int32_t total = 0;
    check_status(parprim_counts_to_offsets(&c.policy, lengths, rows, offsets, 0));
    check_status(parprim_copy(&c.policy, &total, offsets + rows, sizeof total));

    auto *bytes = place.array(Buffer::items, PARPRIM_U8, total).as<char>();
    place.for_each(rows, SpellStrings{spec.kind, rows, lengths, offsets, bytes});
    return {rows, 1, PARPRIM_STRING, bytes, nullptr, offsets};
}

std::vector<parprim_column> columns_of(const Table &table)
{
    std::vector<parprim_column> columns(table.columns);
    int64_t first = 0;
    for (parprim_column &column : columns) {
        column.type = table.type;
        column.data = static_cast<const char *>(table.data) + first * size_of(table.type);
        column.validity = table.validity ? table.validity + first / 8 : nullptr;
        column.offsets = table.offsets;
        first += table.rows;
    }
    return columns;
}

void measure_table(Contest &c, const Table &table)
{
    const int64_t rows = c.result.items = table.rows;
    const TableWork w = {&c.target, table, c.output(Buffer::out, i32, rows).as<int32_t>()};
    const std::vector<parprim_column> columns = columns_of(table);
    const auto sort = [&](const parprim_policy &policy) {
        check_status(
            parprim_argsort_columns(&policy, columns.data(), table.columns, rows, w.index, 0));
    };
    c.is_right = [&] { return c.place.sum(rows, CountBadRows{table, w.index}) == 0; };
    c.time_all(w, [&](int64_t) { sort(c.policy); });
    if (!c.options.no_scratch)
        c.result.scratch_bytes = peak_scratch(c.policy, sort);
}

} // namespace

void add_columns_cases(Catalogue &catalogue)
{
    for (const int64_t rows : {Ki, 32 * Ki, Mi, 16 * Mi, 64 * Mi}) {
        const std::string path = "columns/" + count_name(rows) + "/";
        const auto add = [&](auto spec) {
            catalogue.add(path + spec.name, path + "(all)", [spec, rows](Contest &c) {
                measure_table(c, make_table(c, spec, rows));
            });
        };
        for (const NumberColumns &spec : number_tables)
            add(spec);
        if (rows <= most_strings)
            for (const StringColumn &spec : string_tables)
                add(spec);
    }
}

} // namespace bench
