// The GPU's sort, sort_by_key, argsort and segmented sorts: stable, in either direction, and with
// every bit of a key kept. This file chooses the method.
//
// A flat sort of keys of up to 32 bits is a onesweep LSD radix sort (onesweep/), unless one block
// does it sooner (block/small_array.cu) or it is short and goes to another array
// (block/enumeration.cuh). All others bin their segments by length, as in Hou and others, "Fast
// segmented sort on GPUs" (2017). A segment goes to a few lanes (network/), to a block (block/) or,
// if it does not fit on chip, to a sample sort (sample/). The host knows no length, so it launches
// every step that the array's size leaves possible. If only a few keys of each segment are wanted,
// the lanes select those (network/quadratic_selection.cuh).
#include "backend_cuda/sort/sort.cuh"

#include <optional>

#include "backend_cuda/common/method_log.cuh"
#include "backend_cuda/slots.h"
#include "backend_cuda/sort/block/block_segments.cuh"
#include "backend_cuda/sort/block/enumeration.cuh"
#include "backend_cuda/sort/indices.cuh"
#include "backend_cuda/sort/onesweep/onesweep.cuh"
#include "backend_cuda/sort/sample/sample_sort.cuh"

namespace pp
{
namespace
{

// Up to here, the pieces of one bucket can be numbered on every GPU.
constexpr int64_t most_items = 16'000'000'000;
static_assert(most_items / longest_in_list(on_chip_lists - 2) >> OnChipSegment::piece_bits == 0);

bool selects_from(const Arrays &arrays, int list)
{
    return suits_quadratic_selection(arrays, longest_in_list(list));
}

// `arrays` has its members set from `in_keys` to `value_size`.
Sort describe(pp_call *call, Arrays arrays, pp_sort_order order, int64_t n,
              const pp_segments &segments = {})
{
    Session &session = Session::enqueuing(call);
    arrays.set_order(order);
    arrays.is_in_place = arrays.in_keys == arrays.out_keys && arrays.in_values == arrays.out_values;
    if (segments.count)
        arrays.offsets = {segments.offsets, segments.count, segments.type, segments.base};
    Sort sort = {session, arrays, n};
    sort.first_list = arrays.keys_are_words() || selects_from(arrays, 1) ? 2 : 1;
    sort.last_list = last_list(session, arrays);
    sort.lists.longest_on_chip = longest_in_list(sort.last_list);
    return sort;
}

bool fits_on_chip(const Sort &sort)
{
    return sort.n <= sort.lists.longest_on_chip;
}

// An array of 32-bit keys that fits on chip is usually done sooner by a block. With indices, a
// single tile of the onesweep has the better worst case, once the array is not small.
bool suits_onesweep(const Sort &sort)
{
    const Arrays &arrays = sort.arrays;
    if (!onesweep_can_take(arrays.key_size, sort.n))
        return false;
    return arrays.key_size < most_digits || !fits_on_chip(sort) ||
           (arrays.value_size && sort.n > longest_small_array && sort.n <= longest_single_tile);
}

parprim_status note_device_methods(const Sort &sort)
{
    static constexpr const char *names[] = {"block interpolation sort", "block radix sort",
                                            "block merge sort", "equality bucket",
                                            "oversized bucket"};
    static_assert(std::size(names) == methods);
    const Session &session = sort.session;
    unsigned log;
    PP_TRY(read_log(session, sort.log, log));
    for (int method = 0; method < methods; method++)
        if (log >> method & 1)
            pp_note_method(session.call, names[method]);
    return PARPRIM_OK;
}

// Any sort but a onesweep: its scratch and its launches.
class BinnedSort
{
  public:
    BinnedSort(Sort &sort, const pp_segments &segments) : sort(sort)
    {
        if (segments.count) {
            validation.emplace(segments, sort.n);
            for (int list = 0; list <= sort.last_list; list++) {
                const int shorter = list ? longest_in_list(list - 1) : longest_short_segment;
                sort.most_segments[list] = std::min(sort.n / (shorter + 1), segments.count);
            }
        }
        if (!fits_on_chip(sort))
            sample_sort.emplace(sort, !validation, segments.count);
    }

    void arrange(Layout &layout)
    {
        if (logs_device_methods(sort.session))
            sort.log = layout.add<unsigned>(1);
        if (validation || sample_sort)
            sort.lists.counters = layout.add<Counters>(1);
        for (int list = sample_sort ? 1 : 0; list < on_chip_lists; list++)
            sort.lists.segments[list] = layout.add<OnChipSegment>(sort.most_segments[list]);
        if (validation)
            validation->arrange(layout);
        if (sample_sort) {
            sample_sort->arrange(layout);
            sort.arrange_work_arrays(layout);
        }
    }

    parprim_status run()
    {
        const Session &session = sort.session;
        if (sort.log)
            PP_TRY(session.check(cudaMemsetAsync(sort.log, 0, sizeof(*sort.log), session.stream)));
        if (validation) {
            PP_TRY(validation->run(sort.session, sort.lists.counters, sizeof(Counters)));
            sort.validated = *validation;
            PP_TRY(sort_short_segments(sort));
            if (sort.most_segments[0])
                PP_TRY(selects_from(sort.arrays, 0) ? select_from_segments(sort, 0)
                                                    : sort_subwarp_segments(sort));
            if (sort.most_segments[1] && sort.first_list > 1)
                PP_TRY(selects_from(sort.arrays, 1) ? select_from_segments(sort, 1)
                                                    : sort_word_segments(sort, 1));
            if (sample_sort && sort.arrays.keys_are_words())
                PP_TRY(sort_word_segments(sort, sort.last_list));
        }
        PP_TRY(sample_sort  ? sample_sort->run()
               : validation ? sort_block_segments(sort, {})
                            : sort_in_one_block(sort));
        return sort.log ? note_device_methods(sort) : PARPRIM_OK;
    }

  private:
    Sort &sort;
    std::optional<OffsetValidation> validation;
    std::optional<SampleSort> sample_sort;
};

// Sorts keys with values that move as words, or with none.
parprim_status sort_directly(Sort &sort, const pp_segments &segments)
{
    if (!segments.count) {
        if (suits_onesweep(sort))
            return onesweep_sort(sort);
        if (sort.arrays.keys_are_words() && fits_on_chip(sort))
            return sort_words_in_one_block(sort);
        if (sort.n <= longest_small_array)
            return sort_small_array(sort);
    }
    BinnedSort binned(sort, segments);
    if (segments.count || !fits_on_chip(sort) || logs_device_methods(sort.session))
        PP_TRY(take_scratch(sort.session, [&](Layout &layout) { binned.arrange(layout); }));
    return binned.run();
}

// Sorts the keys with their positions, and then permutes the values.
parprim_status sort_by_index(pp_call *call, const pp_sort_args &args)
{
    const size_t index_size = args.n <= UINT32_MAX ? 4 : 8;
    void *index, *spare;
    PP_TRY(take_scratch(Session::enqueuing(call), [&](Layout &layout) {
        index = layout.add<char>(args.n * index_size);
        spare = layout.add<char>(args.n * std::max(index_size, args.value_size));
    }));
    Sort sort = describe(call, {args.keys, nullptr, args.keys, index, 0, 0, int(index_size)},
                         {args.key_type, args.descending}, args.n, args.segments);
    sort.spare_values = spare;
    PP_TRY(sort_directly(sort, args.segments));
    if (!args.n)
        return PARPRIM_OK;
    return permute(sort.session, {args.values, spare, args.value_size, index, index_size, args.n},
                   sort.validated);
}

parprim_status check_size(const pp_call *call, int64_t n)
{
    if (n <= most_items)
        return PARPRIM_OK;
    return call->services->fail(call, PARPRIM_ERR_MEMORY,
                                "n is %lld, and a GPU sorts at most %lld items; use a CPU backend",
                                static_cast<long long>(n), static_cast<long long>(most_items));
}

bool is_machine_word(const void *values, size_t size)
{
    return size <= 8 && !(size & (size - 1)) && uintptr_t(values) % size == 0;
}

} // namespace

parprim_status sort(pp_call *call, const pp_sort_args *args)
{
    PP_TRY(check_size(call, args->n));
    if (args->value_size && !is_machine_word(args->values, args->value_size))
        return sort_by_index(call, *args);
    void *const values = args->value_size ? args->values : nullptr;
    Sort sort =
        describe(call, {args->keys, values, args->keys, values, 0, 0, int(args->value_size)},
                 {args->key_type, args->descending}, args->n, args->segments);
    return sort_directly(sort, args->segments);
}

parprim_status segmented_sort(pp_call *call, const pp_sort_args *args)
{
    return sort(call, args);
}

bool can_pick(pp_call *call, pp_sort_order order, int64_t n)
{
    const Sort sort = describe(call, {}, order, n);
    if (suits_enumeration(sort.session, n) || n > UINT32_MAX)
        return false;
    return suits_onesweep(sort) ? n > longest_single_tile : !fits_on_chip(sort);
}

parprim_status sort_copy(pp_call *call, const SortedCopy &copy)
{
    PP_TRY(check_size(call, copy.n));
    const bool is_whole = !copy.segments.count && copy.k == copy.n;
    const Arrays arrays = {copy.keys,       copy.values,           copy.out_keys,
                           copy.index.data, is_whole ? 0 : copy.k, copy.index.base,
                           copy.index.size};
    Sort sort = describe(call, arrays, copy.order, copy.n, copy.segments);
    sort.arrays.read_places = copy.read_places;
    sort.picks = copy.picks;
    if (!copy.segments.count && copy.out_keys != copy.keys &&
        suits_enumeration(sort.session, copy.n))
        return sort_by_enumeration(sort);
    return sort_directly(sort, copy.segments);
}

parprim_status argsort(pp_call *call, const pp_argsort_args *args)
{
    SortedCopy copy = {{args->key_type, args->descending}, args->keys, args->n, args->n};
    copy.index = {args->index, int32_t(args->index_size), args->base};
    return sort_copy(call, copy);
}

} // namespace pp
