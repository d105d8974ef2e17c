/* oneTBB's parallel scan and sort. The sort takes seconds, so it runs on uniform U32 keys alone. */
#include "host.h"

#include <tbb/blocked_range.h>
#include <tbb/parallel_scan.h>
#include <tbb/parallel_sort.h>
#include <tbb/task_arena.h>

#include <memory>

namespace bench
{
namespace
{

template <class T>
void scan(const Work &w, int64_t k)
{
    using Range = tbb::blocked_range<int64_t>;
    const T *in = part<T>(w, w.items, k);
    T *out = part<T>(w, w.out, k);
    const auto scan_range = [=](const Range &range, T sum, bool is_final) {
        if (is_final) {
            for (int64_t i = range.begin(); i < range.end(); i++)
                out[i] = sum += in[i];
        } else {
            for (int64_t i = range.begin(); i < range.end(); i++)
                sum += in[i];
        }
        return sum;
    };
    tbb::parallel_scan(Range(0, w.n), T(0), scan_range, std::plus<T>());
}

void sort(const Work &w, int64_t k)
{
    auto *keys = part<uint32_t>(w, w.items, k);
    tbb::parallel_sort(keys, keys + w.n);
}

Contender in_arena(const Work &w, void (*function)(const Work &, int64_t))
{
    const auto arena = std::make_shared<tbb::task_arena>(w.threads);
    return {[=](int64_t k) { arena->execute([&] { function(w, k); }); }};
}

const Peer peer("tbb", Output::same, [](const Work &w) {
    if (!w.runs_on(PARPRIM_OMP))
        return Contender();
    if (w.op == Op::scan && w.has_types(PARPRIM_F32))
        return in_arena(w, scan<float>);
    if (w.op == Op::scan && w.has_types(PARPRIM_U32))
        return in_arena(w, scan<uint32_t>);
    if (w.op == Op::sort && w.has_types(PARPRIM_U32) && w.distribution == Distribution::uniform)
        return in_arena(w, sort);
    return Contender();
});

} // namespace
} // namespace bench
