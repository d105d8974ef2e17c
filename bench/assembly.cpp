/* The cases that time examples/assembly from triples to a finished matrix. */
#include "contest.h"
#include "task.h"

#include <stdexcept>

namespace bench
{
namespace
{

triples triples_in(Place &place, int64_t n)
{
    return {n, place.array(Slot::input_keys, PARPRIM_I32, n).as<int32_t>(),
            place.array(Slot::input_values, PARPRIM_I32, n).as<int32_t>(),
            place.array(Slot::values, PARPRIM_F64, n).as<double>()};
}

/* The triples of a cube's first elements. Conductivities are such that all values are whole. */
triples make_triples(Place &place, int32_t side, int64_t elements, bool shuffled)
{
    const int64_t n = elements * TRIPLES_PER_ELEMENT;
    const triples on_host = triples_in(host_place(), n);
#pragma omp parallel for schedule(static)
    for (int64_t k = 0; k < elements; k++)
        write_element(side, int32_t(shuffled ? permuted(k, elements) : k),
                      double(ELEMENTS_PER_CELL * (1 + mix(k) % 100)), &on_host,
                      k * TRIPLES_PER_ELEMENT);
    if (&place == &host_place())
        return on_host;

    const triples placed = triples_in(place, n);
    place.copy(placed.rows, on_host.rows, n * sizeof(int32_t));
    place.copy(placed.columns, on_host.columns, n * sizeof(int32_t));
    place.copy(placed.values, on_host.values, n * sizeof(double));
    return placed;
}

/* The order and the columns are adjacent, so that a peer can use them as 64-bit keys. */
workspace make_workspace(Place &place, int64_t n, int64_t n_rows)
{
    auto *indices = place.array(Slot::peer_keys, PARPRIM_I32, 2 * n).as<int32_t>();
    return {indices, place.array(Slot::items, PARPRIM_I32, n).as<int32_t>(), indices + n,
            place.array(Slot::peer_values, PARPRIM_F64, n).as<double>(),
            place.array(Slot::offsets, PARPRIM_I32, n_rows + 1).as<int32_t>()};
}

void measure_assembly(const Options &options, const Target &target, int64_t size, bool shuffled,
                      Result &result)
{
    const int64_t elements = (size + TRIPLES_PER_ELEMENT - 1) / TRIPLES_PER_ELEMENT;
    int32_t side = 1;
    while (count_elements(side) < elements)
        side++;

    Place &place = target.place();
    const triples input = make_triples(place, side, elements, shuffled);
    const int64_t n = result.items = input.count, n_rows = count_nodes(side);
    const Array offsets = place.array(Slot::out_offsets, PARPRIM_I32, n_rows + 1);
    const Array columns = place.array(Slot::out_keys, PARPRIM_I32, n);
    const Array values = place.array(Slot::out, PARPRIM_F64, n);
    matrix out = {n_rows, 0, offsets.as<int32_t>(), columns.as<int32_t>(), values.as<double>()};
    AssemblyWork w = {&target, input, make_workspace(place, n, n_rows), &out};

    const uint64_t weight = place.run(n, WeighTriples{input});
    int64_t n_entries = 0; /* the first contender's; weights say nothing of zeros */
    const auto poison = [&] {
        place.run(n_rows + 1, Poison{offsets});
        place.run(n, Poison{columns});
        place.run(n, Poison{values});
        out.n_entries = 0;
    };
    const auto is_right = [&] {
        n_entries = n_entries ? n_entries : out.n_entries;
        return out.n_entries == n_entries && n_entries <= n &&
               place.run(n_rows, WeighRows{out}) == weight;
    };

    const parprim_policy policy = policy_for(target);
    const auto call = [&](int64_t) {
        if (!assemble(&policy, &w.in, &w.spare, &out))
            throw std::runtime_error(parprim_last_error());
    };
    Contest{poison, is_right}.run(options, w, call, result);
}

} // namespace

void add_assembly_cases(const Options &options, const Target &target, std::vector<Case> &cases)
{
    for (const int64_t n : sizes_up_to(options.items, {1 << 20}))
        for (const bool shuffled : {false, true})
            cases.push_back({std::string(target.name) + "/assembly/" + count_name(n) +
                                 (shuffled ? "/shuffled" : "/ordered"),
                             "", &target, [&options, &target, n, shuffled](Result &result) {
                                 measure_assembly(options, target, n, shuffled, result);
                             }});
}

} // namespace bench
