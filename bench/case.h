/* A case, which is one row of the report, and what running it finds. */
#pragma once

#include "options.h"
#include "shapes.h"
#include "work.h"

#include <optional>

namespace bench
{

struct Timing {
    std::string contender;
    double seconds;
};

struct Result {
    int64_t items = 0;
    std::optional<double> seconds; /* parprim's */
    std::vector<Timing> rivals;
    std::optional<double> copy_share;    /* parprim's bandwidth over a copy's */
    std::optional<size_t> scratch_bytes; /* at the peak of a sort */
    size_t array_bytes = 0;              /* of the keys and values; 0 for a table */
    std::vector<std::string> failures;

    /* A sort may use one more copy of its arrays, and a tenth. */
    size_t scratch_bound() const { return array_bytes + array_bytes / 10; }
};

struct Case {
    std::string name;
    std::string group; /* whose ratios are summarised together, if not empty */
    const Target *target;
    std::function<void(Result &)> run; /* may throw, with the result partly filled */
};

/* In the order in which they must run: those that need no GPU come first. */
std::vector<Case> all_cases(const Options &options);

void add_companion_cases(const Options &options, const Target &target, std::vector<Case> &cases);
void add_table_cases(const Options &options, const Target &target, std::vector<Case> &cases);
void add_assembly_cases(const Options &options, const Target &target, std::vector<Case> &cases);

/* Those of `smaller` that are below `largest`, and then `largest`. */
std::vector<int64_t> sizes_up_to(int64_t largest, std::initializer_list<int64_t> smaller);

/* Makes arrays for `work`, which comes with their types alone, then times and checks parprim and
 * each peer. Segmented operations need a shape. */
void measure(const Options &options, Work work, const std::optional<Shape> &shape, Result &result);

/* Times allocating n managed ints, filling them on the host, summing and freeing them. */
void measure_managed_lifetime(const Options &options, int32_t n, Result &result);

} // namespace bench
