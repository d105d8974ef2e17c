// Sorts a short array into another, by an enumeration.
#include "backend_cuda/sort/block/enumeration.cuh"

namespace pp
{
namespace
{

struct WriteSorted {
    Arrays arrays;

    PP_DEVICE void operator()(uint64_t key, int position, int place) const
    {
        if (warp_id() || place >= arrays.destination_of(0).room)
            return;
        if (arrays.out_keys)
            store_bits(arrays.out_keys, arrays.key_size, place, key);
        if (arrays.value_size)
            store_bits(arrays.out_values, arrays.value_size, place,
                       arrays.in_values ? load_bits(arrays.in_values, arrays.value_size, position)
                                        : position + arrays.index_base);
    }
};

} // namespace

parprim_status sort_by_enumeration(const Sort &sort, pp_sort_order order)
{
    return enumerate(sort.session, order, sort.arrays.in_keys, sort.n, WriteSorted{sort.arrays});
}

} // namespace pp
