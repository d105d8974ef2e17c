/* Wall time of a call that blocks: the median of as many repetitions as a budget allows. */
#pragma once

#include <chrono>
#include <functional>

namespace bench
{

class Stopwatch
{
  public:
    double seconds() const { return std::chrono::duration<double>(Clock::now() - start).count(); }

  private:
    using Clock = std::chrono::steady_clock;
    Clock::time_point start = Clock::now();
};

/* A first call that may have to allocate is never a sample. One whose scratch is ready is the
 * only sample if it is very slow. */
enum class Scratch : bool { cold, ready };

/* `reset` runs before each `call`, untimed. The last call's output is left in place. */
double median_seconds(double budget_seconds, Scratch scratch, const std::function<void()> &reset,
                      const std::function<void()> &call);

} // namespace bench
