/* Hands a piece of work to parprim's public API. */
#include "work.h"

#include <stdexcept>

namespace bench
{
namespace
{

parprim_status dispatch(const Work &w, const parprim_policy *policy, int64_t k)
{
    const parprim_type type = w.items.type;
    const size_t value_size = size_of(w.values.type);
    void *items = w.items.at(k * w.n), *values = w.values.at(k * w.n);
    const auto [offsets, n_segments] = w.segments;
    const uint32_t flags = w.descending ? PARPRIM_DESCENDING : 0;

    switch (w.op) {
    case Op::sum:
        return parprim_reduce_raw(policy, PARPRIM_SUM, type, items, w.n, type, w.out.at(k));
    case Op::scan:
        return parprim_inclusive_scan_raw(policy, PARPRIM_SUM, type, items, w.n, type,
                                          w.out.at(k * w.n));
    case Op::sort:
        return values ? parprim_sort_by_key_raw(policy, type, items, value_size, values, w.n, flags)
                      : parprim_sort_raw(policy, type, items, w.n, flags);
    case Op::argsort:
        return parprim_argsort_raw(policy, type, items, w.n, w.values.type, values, flags);
    case Op::segsum:
        return parprim_segmented_reduce_raw(policy, PARPRIM_SUM, type, items, w.n, PARPRIM_I32,
                                            offsets, n_segments, type, w.out.data, 0);
    case Op::segscan:
        return parprim_segmented_inclusive_scan_raw(policy, PARPRIM_SUM, type, items, w.n,
                                                    PARPRIM_I32, offsets, n_segments, type,
                                                    w.out.data, 0);
    case Op::segsort: break;
    }
    return values ? parprim_segmented_sort_by_key_raw(policy, type, items, value_size, values, w.n,
                                                      PARPRIM_I32, offsets, n_segments, flags)
                  : parprim_segmented_sort_raw(policy, type, items, w.n, PARPRIM_I32, offsets,
                                               n_segments, flags);
}

} // namespace

void check_status(parprim_status status)
{
    if (status != PARPRIM_OK)
        throw std::runtime_error(parprim_last_error());
}

Call parprim_call(const Work &work, const parprim_policy &policy)
{
    return [work, policy](int64_t k) { check_status(dispatch(work, &policy, k)); };
}

} // namespace bench
