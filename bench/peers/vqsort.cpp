/* Highway's vqsort, the fastest sort of keys on one core: on a whole array, and on each row. */
#include "host.h"

#include <hwy/contrib/sort/vqsort.h>

namespace bench
{
namespace
{

template <class Key>
Contender vqsort(const Work &w)
{
    Key *keys = w.items.as<Key>();
    const auto sort = [keys](int64_t begin, int64_t end) {
        hwy::VQSort(keys + begin, end - begin, hwy::SortAscending());
    };
    if (w.op == Op::segsort)
        return {[=](int64_t) { for_each_row(w, sort); }};
    return {[sort, n = w.n](int64_t k) { sort(k * n, (k + 1) * n); }};
}

const Peer peer("vqsort", Output::same, [](const Work &w) {
    const bool whole = w.op == Op::sort && w.runs_on(PARPRIM_SERIAL);
    const bool rows = w.op == Op::segsort && on_cpu(w);
    if ((!whole && !rows) || w.values.data)
        return Contender();
    switch (w.items.type) {
    case PARPRIM_U16: return vqsort<uint16_t>(w);
    case PARPRIM_U32: return vqsort<uint32_t>(w);
    case PARPRIM_U64: return vqsort<uint64_t>(w);
    case PARPRIM_F32: return vqsort<float>(w);
    case PARPRIM_F64: return vqsort<double>(w);
    default: return Contender();
    }
});

} // namespace
} // namespace bench
