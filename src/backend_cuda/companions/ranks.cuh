// The sort order, for companions that compare keys.
#pragma once

#include "backend_cuda/sort/plan.cuh"

namespace pp
{

// Calls visit with a value of the unsigned type that holds a key's bits, and the function from
// those bits to an unsigned rank.
template <class Visit>
parprim_status with_ranking(parprim_type type, bool descending, Visit visit)
{
    return with_width(pp_type_size(type), [&](auto key) {
        using Order = KeyOrder<decltype(key)>;
        const typename Order::Rank flip =
            (pp_is_signed_integer(type) ? Order::sign : 0) ^ (descending ? Order::largest : 0);
        if constexpr (sizeof(key) >= 4) {
            if (pp_is_float(type))
                return visit(key, typename Order::Floats{flip});
        }
        return visit(key, typename Order::Integers{flip});
    });
}

} // namespace pp
