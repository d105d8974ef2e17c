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
        if (warp_id() == 0 && place < arrays.destination_of(0).room)
            arrays.write_item(place, position, key);
    }
};

} // namespace

parprim_status sort_by_enumeration(const Sort &sort)
{
    return enumerate(sort.session, sort.arrays, sort.n, WriteSorted{sort.arrays});
}

} // namespace pp
