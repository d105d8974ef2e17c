// parprim_nth_elements on the GPU. The keys of a short array are all placed. Otherwise a few places
// are found by the radix select, and many are read from a copy of the keys that is sorted around
// them. The places of an asynchronous call travel in the kernels' arguments, so it waits for
// nothing, and a graph keeps them.
#include "backend_cuda/runtime/memory.h"
#include "backend_cuda/select/radix_select.cuh"
#include "backend_cuda/slots.h"
#include "backend_cuda/sort/block/enumeration.cuh"
#include "backend_cuda/sort/onesweep/onesweep.cuh"
#include "backend_cuda/sort/sort.cuh"

namespace pp
{
namespace
{

// A launch takes longer the more bytes its arguments have. The most fit on every GPU.
constexpr int few_bytes = 512, most_bytes = 4000;

// Some of the wanted places.
template <class Place, int Bytes>
struct PlaceBatch {
    static constexpr int most = Bytes / sizeof(Place);
    Place places[most];
    int count;

    PlaceBatch(const pp_nth_args &args, int64_t first)
        : count(std::min<int64_t>(args.count - first, most))
    {
        for (int j = 0; j < count; j++)
            places[j] = pp_wanted_place(&args, first + j);
    }

    PP_DEVICE int64_t operator[](int j) const { return places[j]; }
};

// ---- A short array ----

// What an enumeration does with each key. Its warps share the places out.
struct WriteWanted {
    using Batch = PlaceBatch<uint16_t, few_bytes>;
    Batch batch;
    void *out;
    int key_size;

    PP_DEVICE void operator()(uint64_t key, int, int place) const
    {
        for (int j = warp_id(); j < batch.count; j += enumerating_threads / warp_size)
            if (batch[j] == place)
                store_bits(out, key_size, j, key);
    }
};

parprim_status place_all(const Session &session, const pp_nth_args &args)
{
    Arrays arrays = {args.keys};
    arrays.set_order(args.order);
    return enumerate(session, arrays, args.n, WriteWanted{{args, 0}, args.out, arrays.key_size});
}

// ---- Many places ----

constexpr int pick_threads = 128;
// A copy takes as long as the launches that carry so many.
constexpr int most_in_arguments = 2 * most_bytes / sizeof(uint32_t);

// The caller's ranks, on the device.
struct UploadedPlaces {
    const int64_t *ranks;
    int64_t count, base;

    PP_DEVICE int64_t operator[](int64_t j) const { return ranks[j] - base; }
};

template <class Places>
__global__ void pick_kernel(const void *sorted, int key_size, const __grid_constant__ Places places,
                            void *out)
{
    const int64_t j = int64_t(blockIdx.x) * pick_threads + threadIdx.x;
    const int64_t place = j < places.count ? places[j] : 0;
    await_previous_kernel();
    if (j < places.count)
        store_bits(out, key_size, j, load_bits(sorted, key_size, place));
}

template <class Places>
parprim_status pick(const Session &session, const pp_nth_args &args, const void *sorted,
                    const Places &places, int64_t first, Start start)
{
    const int key_size = pp_type_size(args.order.key_type);
    return launch(session, pick_kernel<Places>,
                  {ceil_div<int64_t>(places.count, pick_threads), pick_threads, start}, sorted,
                  key_size, places, static_cast<char *>(args.out) + first * key_size);
}

template <class Place, int Bytes>
parprim_status pick_in_batches(const Session &session, const pp_nth_args &args, const void *sorted)
{
    using Batch = PlaceBatch<Place, Bytes>;
    for (int64_t first = 0; first < args.count; first += Batch::most)
        PP_TRY(pick(session, args, sorted, Batch(args, first), first, Start::early));
    return PARPRIM_OK;
}

// A smaller copy stays in L2, and is written sooner than one more kernel is launched.
constexpr size_t least_marked_bytes = 16 << 20;

// The bits of ReadPlaces, which travel in a kernel's arguments.
struct PlaceBits {
    static constexpr int words = few_bytes / sizeof(uint32_t), count = 32 * words;
    uint32_t bits[words];
};

__global__ void store_bits_kernel(const __grid_constant__ PlaceBits given, uint32_t *bits)
{
    bits[threadIdx.x] = given.bits[threadIdx.x];
}

// Tells the sort which places will be read, so that it can leave the others out.
parprim_status mark_places(const Session &session, const pp_nth_args &args, uint32_t *bits,
                           ReadPlaces &marked)
{
    marked = {bits, 0};
    while ((args.n - 1) >> marked.shift >= PlaceBits::count)
        marked.shift++;
    PlaceBits given = {};
    for (int64_t j = 0; j < args.count; j++) {
        const int64_t stretch = pp_wanted_place(&args, j) >> marked.shift;
        given.bits[stretch / 32] |= 1u << stretch % 32;
    }
    return launch(session, store_bits_kernel, {1, PlaceBits::words}, given, bits);
}

parprim_status sort_and_pick(pp_call *call, const pp_nth_args &args, SortedCopy sort)
{
    Picks picks = {{}, int(args.count), args.out};
    for (int j = 0; j < picks.count; j++)
        picks.places[j] = pp_wanted_place(&args, j);
    sort.picks = &picks;
    return sort_copy(call, sort);
}

parprim_status read_sorted_copy(const Session &session, const pp_nth_args &args)
{
    pp_call *const call = session.call;
    pp_note_method(call, "sorted copy");
    const bool uploads = !call->async && args.count > most_in_arguments;
    const size_t key_size = pp_type_size(args.order.key_type), bytes = args.n * key_size;
    void *sorted;
    int64_t *ranks;
    uint32_t *bits;
    PP_TRY(take_scratch(session, [&](Layout &layout) {
        sorted = layout.add<char>(bytes);
        ranks = layout.add<int64_t>(uploads ? args.count : 0);
        bits = layout.add<uint32_t>(PlaceBits::words);
    }));
    SortedCopy sort = {args.order, args.keys, args.n, args.n, sorted};
    const bool sort_picks = args.count <= Picks::most && can_pick(call, args.order, args.n);
    // A onesweep that picks makes no copy that marks could spare.
    const bool needs_no_marks = sort_picks && onesweep_can_take(key_size, args.n);
    if (bytes >= least_marked_bytes && args.count <= PlaceBits::count && !needs_no_marks)
        PP_TRY(mark_places(session, args, bits, sort.read_places));
    if (sort_picks)
        return sort_and_pick(call, args, sort);
    PP_TRY(sort_copy(call, sort));
    if (uploads) {
        PP_TRY(upload_list(session, ranks, args.places, args.count * sizeof *ranks));
        return pick(session, args, sorted, UploadedPlaces{ranks, args.count, args.base}, 0,
                    Start::in_order);
    }
    if (args.n > UINT32_MAX)
        return pick_in_batches<int64_t, most_bytes>(session, args, sorted);
    return args.count * sizeof(uint32_t) <= few_bytes
               ? pick_in_batches<uint32_t, few_bytes>(session, args, sorted)
               : pick_in_batches<uint32_t, most_bytes>(session, args, sorted);
}

// ---- A few places ----

// The sort only counts bytes. That ends sooner than a pass that blocks share, unless they are many.
bool suits_search(const pp_nth_args &args)
{
    constexpr int64_t most_counted = 4 << 20;
    const bool are_counted = pp_type_size(args.order.key_type) == 1 &&
                             args.n > most_for_one_block && args.n <= most_counted;
    return args.count <= most_places && !are_counted;
}

parprim_status search(const Session &session, const pp_nth_args &args)
{
    RadixSelect select = {args.order, args.keys, args.n};
    select.count = args.count;
    select.out = args.out;
    for (int j = 0; j < select.count; j++)
        select.places[j] = pp_wanted_place(&args, j);
    if (const size_t bytes = radix_state_bytes(args.n, select.count)) {
        select.state = session.scratch(bytes);
        if (!select.state)
            return PARPRIM_ERR_MEMORY;
        PP_TRY(session.check(cudaMemsetAsync(select.state, 0, bytes, session.stream)));
    }
    return radix_select(session, select, Start::in_order);
}

} // namespace

parprim_status nth_elements(pp_call *call, const pp_nth_args *args)
{
    const Session &session = Session::enqueuing(call);
    if (suits_enumeration(session, args->n) && args->count <= WriteWanted::Batch::most)
        return place_all(session, *args);
    return suits_search(*args) ? search(session, *args) : read_sorted_copy(session, *args);
}

} // namespace pp
