// parprim_nth_elements on the GPU. A few places are found by the radix select, and many are read
// from a sorted copy of the keys. The places travel in the kernels' arguments, so the call waits
// for nothing, and a graph keeps them.
#include "backend_cuda/select/radix_select.cuh"
#include "backend_cuda/slots.h"
#include "backend_cuda/sort/sort.cuh"

namespace pp
{
namespace
{

// As many as fit the arguments of a kernel on every GPU.
struct PlaceBatch {
    static constexpr int most = 480;
    int64_t places[most];
};

__global__ void pick_kernel(const void *sorted, int key_size,
                            const __grid_constant__ PlaceBatch batch, int count, void *out)
{
    await_previous_kernel();
    if (threadIdx.x < count)
        store_bits(out, key_size, threadIdx.x,
                   load_bits(sorted, key_size, batch.places[threadIdx.x]));
}

parprim_status read_sorted_copy(const Session &session, const pp_nth_args &args)
{
    pp_note_method(session.call, "sorted copy");
    const int key_size = pp_type_size(args.order.key_type);
    char *const copy = session.scratch(args.n * key_size);
    if (!copy)
        return PARPRIM_ERR_MEMORY;
    PP_TRY(sort_copy(session.call, {args.order, args.keys, args.n, args.n, copy}));

    PlaceBatch batch = {};
    for (int64_t first = 0; first < args.count; first += PlaceBatch::most) {
        const int count = std::min<int64_t>(args.count - first, PlaceBatch::most);
        for (int j = 0; j < count; j++)
            batch.places[j] = pp_wanted_place(&args, first + j);
        PP_TRY(launch(session, pick_kernel, {1, PlaceBatch::most, Start::early}, copy, key_size,
                      batch, count, static_cast<char *>(args.out) + first * key_size));
    }
    return PARPRIM_OK;
}

} // namespace

parprim_status nth_elements(pp_call *call, const pp_nth_args *args)
{
    const Session &session = Session::enqueuing(call);
    if (args->count > most_places)
        return read_sorted_copy(session, *args);

    const size_t bytes = args->count * sizeof(RadixSearch);
    RadixSelect select = {args->order, {args->keys, args->n}};
    select.searches = reinterpret_cast<RadixSearch *>(session.scratch(bytes));
    if (!select.searches)
        return PARPRIM_ERR_MEMORY;
    select.count = args->count;
    select.out = args->out;
    for (int j = 0; j < select.count; j++)
        select.places[j] = pp_wanted_place(args, j);
    PP_TRY(session.check(cudaMemsetAsync(select.searches, 0, bytes, session.stream)));
    return radix_select(session, select, Start::in_order);
}

} // namespace pp
