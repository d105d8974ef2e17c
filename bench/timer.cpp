/* Decides how often to repeat a call. */
#include "timer.h"

#include <algorithm>
#include <vector>

namespace bench
{
namespace
{

/* A median wants this many samples, and may overspend the budget by this factor to get them. */
constexpr size_t wanted_samples = 5;
constexpr double overspend = 10;

/* Loading code and warming caches are lost in a call as long as this. */
constexpr double very_slow_seconds = 0.3;

} // namespace

double median_seconds(double budget_seconds, Scratch scratch, const std::function<void()> &reset,
                      const std::function<void()> &call)
{
    const auto sample = [&] {
        reset();
        const Stopwatch watch;
        call();
        return watch.seconds();
    };

    const double first = sample();
    if (scratch == Scratch::ready &&
        first > std::max(very_slow_seconds, overspend * budget_seconds))
        return first;

    std::vector<double> samples;
    const Stopwatch spent;
    do
        samples.push_back(sample());
    while (spent.seconds() < budget_seconds * (samples.size() < wanted_samples ? overspend : 1));

    std::sort(samples.begin(), samples.end());
    return (samples[(samples.size() - 1) / 2] + samples[samples.size() / 2]) / 2;
}

} // namespace bench
