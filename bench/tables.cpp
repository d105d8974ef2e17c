/* The cases of argsort_columns: tables of I32 columns, with and without nulls, and of strings. */
#include "contest.h"
#include "scratch.h"
#include "task.h"

namespace bench
{
namespace
{

/* 32-bit offsets reach no further with the longer strings. */
constexpr int64_t most_strings = 1 << 24;

struct NumberColumns {
    const char *name;
    int columns;
    Distribution distribution;
    bool has_nulls;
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
};

struct StringColumn {
    const char *name;
    Strings kind;
};

constexpr StringColumn string_tables[] = {
    {"string/2000", Strings::few_distinct}, {"string/distinct", Strings::distinct},
    {"string/urls", Strings::urls},         {"string/equal", Strings::equal},
    {"string/few-long", Strings::few_long},
};

Table make_table(const Target &target, const NumberColumns &spec, int64_t rows)
{
    Place &place = target.place();
    const int64_t total = rows * spec.columns;
    const Array numbers = place.array(Slot::items, PARPRIM_I32, total);
    place.run(total, FillKeys{numbers, spec.distribution, total});

    Table table = {rows, spec.columns, numbers.data};
    if (spec.has_nulls) {
        auto *validity = place.array(Slot::validity, PARPRIM_U8, total / 8).as<uint8_t>();
        place.run(total / 8, FillValidity{validity});
        table.validity = validity;
    }
    return table;
}

Table make_table(const Target &target, const StringColumn &spec, int64_t rows)
{
    Place &place = target.place();
    auto *lengths = place.array(Slot::values, PARPRIM_I32, rows).as<int32_t>();
    auto *offsets = place.array(Slot::offsets, PARPRIM_I32, rows + 1).as<int32_t>();
    place.run(rows, SpellStrings{spec.kind, rows, lengths, nullptr, nullptr});

    const parprim_policy policy = policy_for(target);
    int32_t total = 0;
    check_status(parprim_counts_to_offsets(&policy, lengths, rows, offsets, 0));
    check_status(parprim_copy(&policy, &total, offsets + rows, sizeof total));

    auto *bytes = place.array(Slot::items, PARPRIM_U8, total).as<char>();
    place.run(rows, SpellStrings{spec.kind, rows, lengths, offsets, bytes});
    return {rows, 1, bytes, nullptr, offsets};
}

std::vector<parprim_column> columns_of(const Table &table)
{
    std::vector<parprim_column> columns(table.columns);
    int64_t first = 0;
    for (parprim_column &column : columns) {
        column.type = table.offsets ? PARPRIM_STRING : PARPRIM_I32;
        column.data = static_cast<const int32_t *>(table.data) + first;
        column.validity = table.validity ? table.validity + first / 8 : nullptr;
        column.offsets = table.offsets;
        first += table.rows;
    }
    return columns;
}

void measure_table(const Options &options, const Target &target, const Table &table, Result &result)
{
    Place &place = target.place();
    const int64_t rows = result.items = table.rows;
    const Array index = place.array(Slot::out, PARPRIM_I32, rows);
    const TableWork w = {&target, table, index.as<int32_t>()};
    const std::vector<parprim_column> columns = columns_of(table);
    const auto sort = [&](const parprim_policy &policy) {
        check_status(
            parprim_argsort_columns(&policy, columns.data(), table.columns, rows, w.index, 0));
    };

    const parprim_policy policy = policy_for(target);
    const Contest contest = {[&] { place.run(rows, Poison{index}); },
                             [&] {
                                 return place.run(rows, CountBadRows{table, w.index}) == 0;
                             }};
    contest.run(
        options, w, [&](int64_t) { sort(policy); }, result);
    if (!options.no_scratch)
        result.scratch_bytes = peak_scratch(policy, sort);
}

} // namespace

void add_table_cases(const Options &options, const Target &target, std::vector<Case> &cases)
{
    for (const int64_t rows : {1 << 10, 1 << 15, 1 << 20, 1 << 24, 1 << 26}) {
        const std::string path = std::string(target.name) + "/tables/" + count_name(rows) + "/";
        const auto add = [&](auto spec) {
            cases.push_back({path + spec.name, path + "(all)", &target,
                             [&options, &target, spec, rows](Result &result) {
                                 const Table table = make_table(target, spec, rows);
                                 measure_table(options, target, table, result);
                             }});
        };
        for (const NumberColumns &spec : number_tables)
            add(spec);
        if (rows <= most_strings)
            for (const StringColumn &spec : string_tables)
                add(spec);
    }
}

} // namespace bench
