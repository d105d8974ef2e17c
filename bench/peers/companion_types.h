/* The C++ types of the companions' cases, which their peers share. */
#pragma once

#include "companion_work.h"

namespace bench
{

struct TwelveBytes {
    uint32_t words[3];
};

template <class T>
struct Below {
    T limit;

    ANYWHERE bool operator()(T item) const { return item < limit; }
};

/* Calls `prepare` with a value of the type that a fill, gather, scatter or copy_if moves. */
template <class Prepare>
Contender with_value_type(const CompanionWork &w, Prepare prepare)
{
    switch (w.values.type) {
    case PARPRIM_U32: return prepare(uint32_t());
    case PARPRIM_U64: return prepare(uint64_t());
    default: return prepare(TwelveBytes());
    }
}

/* The companions that end in a single value, for the types that have cases. `Library` has a
 * template for each. */
template <class Library>
Contender single_result(const CompanionWork &w, const Library &library)
{
    const bool wide = size_of(w.keys.type) == 8;
    switch (w.op) {
    case Companion::count_if:
        return wide ? library.count_if(w, double()) : library.count_if(w, int32_t());
    case Companion::copy_if:
        return with_value_type(w, [&](auto value) { return library.copy_if(w, value); });
    case Companion::unique:
        return wide ? library.unique(w, uint64_t()) : library.unique(w, uint32_t());
    case Companion::reduce_by_key:
        return wide ? library.reduce_by_key(w, uint64_t(), double())
                    : library.reduce_by_key(w, uint32_t(), float());
    case Companion::argmin: return library.argmin(w, float());
    case Companion::argmax: return library.argmax(w, double());
    default: return {};
    }
}

} // namespace bench
