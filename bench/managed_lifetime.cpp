/* The one case that times allocation: the whole life of a small array in managed memory. */
#include "case.h"
#include "peers/thrust_cuda.h"
#include "timer.h"

#include <numeric>
#include <stdexcept>

namespace bench
{
namespace
{

int32_t sum_new_managed_array(int32_t n)
{
    parprim_policy policy = {};
    policy.backend = PARPRIM_AUTO;
    auto *items =
        static_cast<int32_t *>(parprim_alloc(&policy, PARPRIM_MEM_MANAGED, n * sizeof(int32_t)));
    if (!items)
        throw std::runtime_error(parprim_last_error());
    std::iota(items, items + n, 0);
    int32_t sum = 0;
    const parprim_status status = parprim_reduce(&policy, PARPRIM_SUM, items, n, &sum);
    check_status(parprim_free(&policy, items));
    check_status(status);
    return sum;
}

} // namespace

void measure_managed_lifetime(const Options &options, int32_t n, Result &result)
{
    const auto time = [&](const std::string &contender, int32_t (*sum_new_array)(int32_t)) {
        int32_t sum = 0;
        const double seconds = median_seconds(
            options.budget_seconds, Scratch::cold, [] {}, [&] { sum = sum_new_array(n); });
        if (uint32_t(sum) != uint32_t(int64_t(n) * (n - 1) / 2))
            result.failures.push_back(contender + "'s sum is wrong");
        return seconds;
    };
    result.items = n;
    result.seconds = time("parprim", sum_new_managed_array);
    if (options.wants_peer("thrust"))
        result.rivals.push_back({"thrust", time("thrust", sum_new_universal_vector)});
}

} // namespace bench
