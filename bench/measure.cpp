/* Runs one case: makes its input, then times and checks parprim, a copy and each peer. */
#include "case.h"
#include "scratch.h"
#include "task.h"
#include "timer.h"

#include <omp.h>

namespace bench
{
namespace
{

/* Calls on the CPU are batched up to this many items. */
constexpr int64_t batch_items = 1 << 16;

/* Beyond this, the plain float sums of the CPU peers are too inexact to check. */
constexpr int64_t inexact_items = 1 << 20;

class Trial
{
  public:
    Trial(const Options &options, const Work &work, Result &result)
        : options(options), w(work), place(work.place()), result(result)
    {
        policy.backend = w.target->backend;
        policy.threads = w.threads;
        if (w.threads == 0)
            w.threads = w.runs_on(PARPRIM_SERIAL) ? 1 : omp_get_max_threads();
    }

    void make_input(const std::optional<Shape> &shape);
    void time_parprim();
    void time_peer(const Peer &peer);
    void time_copy();

  private:
    void reset();
    double time(Scratch scratch, const Call &call);
    void time_cold_call(const Call &call);
    void expect(bool holds, const std::string &failure);
    void check_sort();
    void check_sums(const std::string &contender);
    void check_serial_bits();

    Place &out_place() const { return w.op == Op::sum ? host_place() : place; }
    int64_t out_count() const { return w.reduces() ? w.segments.count : w.total(); }
    uint64_t fingerprint(const Array &array) { return place.run(w.total(), Fingerprint{array}); }

    const Options &options;
    Work w;
    Place &place;
    Result &result;
    parprim_policy policy = {};
    std::optional<Shape> layout;
    Array input_keys, input_values;
    uint64_t sorted_keys = 0, sorted_values = 0; /* fingerprints of parprim's output */
};

void Trial::make_input(const std::optional<Shape> &shape)
{
    if (!shape && !w.target->uses_gpu)
        w.batch = std::max<int64_t>(1, batch_items / w.n);
    const int64_t total = w.total();
    layout = shape ? *shape : equal_lengths("", w.n);
    w.segments = layout->lay_out(place, total);
    w.items = place.array(Slot::items, w.items.type, total);
    w.values = place.array(Slot::values, w.values.type, total);

    input_keys = place.array(Slot::input_keys, w.items.type, total);
    place.run(total, FillKeys{input_keys, w.distribution, total});
    if (w.values.data) {
        input_values = place.array(Slot::input_values, w.values.type, total);
        place.run(total, FillPositions{input_values});
    }
    if (!w.sorts()) {
        place.copy(w.items.data, input_keys.data, w.items.bytes(total));
        w.out = out_place().array(Slot::out, w.items.type, out_count());
    }
    result.items = w.n;
    result.array_bytes = w.array_bytes();
}

void Trial::reset()
{
    /* Even a sum may have moved managed pages, and a copy need not bring them back. */
    if (place.kind == PARPRIM_MEM_MANAGED)
        place.run(w.total(), FillKeys{w.items, w.distribution, w.total()});
    else if (w.sorts())
        place.copy(w.items.data, input_keys.data, w.items.bytes(w.total()));
    if (w.values.data)
        place.copy(w.values.data, input_values.data, w.values.bytes(w.total()));
}

/* Seconds for one call. */
double Trial::time(Scratch scratch, const Call &call)
{
    if (w.out.data)
        out_place().run(out_count(), Poison{w.out});
    const auto whole_batch = [&] {
        for (int64_t k = 0; k < w.batch; k++)
            call(k);
    };
    const auto put_back = [this] { reset(); };
    return median_seconds(options.budget_seconds, scratch, put_back, whole_batch) / double(w.batch);
}

void Trial::expect(bool holds, const std::string &failure)
{
    if (!holds)
        result.failures.push_back(failure);
}

void Trial::check_sort()
{
    const Cursor cursor = {w.segments};
    const int64_t total = w.total();
    if (w.op == Op::argsort)
        expect(place.run(total, FollowIndices{input_keys, w.items, w.values, cursor}) == 0,
               "parprim's indices are out of range");
    expect(place.run(total, HashContents{w.items, w.values, cursor}) ==
               place.run(total, HashContents{input_keys, input_values, cursor}),
           "parprim lost or changed items");
    const uint64_t disorder =
        place.run(total, CountDisorder{w.items, w.values, w.descending, cursor});
    expect(disorder == 0, "parprim left " + std::to_string(disorder) + " items out of order");

    sorted_keys = fingerprint(w.items);
    sorted_values = w.values.data ? fingerprint(w.values) : 0;
}

void Trial::check_sums(const std::string &contender)
{
    const Cursor cursor = {w.segments};
    if (!w.reduces()) {
        const uint64_t bad = place.run(w.total(), CountBadSteps{input_keys, w.out, cursor});
        expect(bad == 0, contender + "'s scan is wrong at " + std::to_string(bad) + " items");
        return;
    }
    const uint64_t expected = place.run(w.total(), WeighItems{input_keys, cursor});
    const uint64_t found = out_place().run(out_count(), WeighItems{w.out, {}});
    const double tolerance = is_float(w.items.type) ? float_tolerance * double(expected) : 0;
    expect(double(std::max(expected, found) - std::min(expected, found)) <= tolerance,
           contender + "'s sum is wrong");
}

/* Repeats a float sum or scan on the serial backend. The input is made again on the host, which
 * is quicker than fetching it. */
void Trial::check_serial_bits()
{
    Place &host = host_place();
    Work serial = w;
    if (&place != &host) {
        serial.items = host.array(Slot::items, w.items.type, w.total());
        host.run(w.total(), FillKeys{serial.items, w.distribution, w.total()});
        serial.segments = layout->lay_out(host, w.total());
    }
    serial.out = host.array(Slot::values, w.items.type, out_count());

    parprim_policy serial_policy = {};
    serial_policy.backend = PARPRIM_SERIAL;
    const Call call = parprim_call(serial, serial_policy);
    for (int64_t k = 0; k < w.batch; k++)
        call(k);
    expect(out_place().run(out_count(), Fingerprint{w.out}) ==
               host.run(out_count(), Fingerprint{serial.out}),
           "parprim's bits differ from the serial backend's");
}

void Trial::time_cold_call(const Call &call)
{
    reset();
    check_status(parprim_trim(&policy));
    const Stopwatch watch;
    call(0);
    result.rivals.push_back({"cold", watch.seconds()});
}

void Trial::time_parprim()
{
    const Call call = parprim_call(w, policy);
    if (options.cold)
        time_cold_call(call);
    result.seconds = time(options.cold ? Scratch::ready : Scratch::cold, call);

    if (!w.sorts()) {
        check_sums("parprim");
        if (is_float(w.items.type) && !w.runs_on(PARPRIM_SERIAL))
            check_serial_bits();
        return;
    }
    check_sort();
    /* Staging needs room for the arrays too, which the bound does not count. */
    const bool staged = w.target->uses_gpu && place.kind != PARPRIM_MEM_DEVICE;
    if (!options.no_scratch && !staged) {
        reset();
        result.scratch_bytes = peak_scratch(
            policy, [&](const parprim_policy &counting) { parprim_call(w, counting)(0); });
    }
}

void Trial::time_peer(const Peer &peer)
{
    const Contender contender = peer.prepare(w);
    if (!contender.call)
        return;
    /* auto's peers are parprim's own backends, which find their scratch on the first call. */
    const Scratch scratch = w.runs_on(PARPRIM_AUTO) ? Scratch::cold : Scratch::ready;
    result.rivals.push_back({peer.name, time(scratch, contender.call)});
    if (peer.output == Output::unrelated)
        return;

    if (contender.settle)
        contender.settle();
    if (!w.sorts()) {
        if (!is_float(w.items.type) || w.target->uses_gpu || w.n <= inexact_items)
            check_sums(peer.name);
    } else if (!w.descending && w.distribution != Distribution::nans) {
        /* Peers always sort ascending, and each has its own place for NaNs. */
        const bool compare_values = w.values.data && peer.output == Output::same;
        expect(fingerprint(w.items) == sorted_keys &&
                   (!compare_values || fingerprint(w.values) == sorted_values),
               std::string(peer.name) + "'s output differs from parprim's");
    }
}

/* A copy of the same arrays, by the same processor. */
void Trial::time_copy()
{
    const bool on_device = place.kind == PARPRIM_MEM_DEVICE;
    if (w.runs_on(PARPRIM_AUTO) || (w.target->uses_gpu && !on_device))
        return;
    const auto copy = [&](const Array &to, const Array &from) {
        if (on_device)
            place.copy(to.data, from.data, to.bytes(w.total()));
        else
            copy_on_threads(to.data, from.data, to.bytes(w.total()), w.threads);
    };
    const auto copy_arrays = [&] {
        copy(w.items, input_keys);
        if (w.values.data)
            copy(w.values, input_values);
    };
    const double seconds = median_seconds(
                               options.budget_seconds / 4, Scratch::ready, [] {}, copy_arrays) /
                           double(w.batch);
    result.rivals.push_back({"copy", seconds});
    /* A reduction reads the items and does not write them. */
    if (result.seconds)
        result.copy_share = seconds / *result.seconds / (w.reduces() ? 2 : 1);
}

} // namespace

void measure(const Options &options, Work work, const std::optional<Shape> &shape, Result &result)
{
    Trial trial(options, work, result);
    trial.make_input(shape);
    trial.time_parprim();
    for (const Peer *peer : peers<Work>())
        if (options.wants_peer(peer->name))
            trial.time_peer(*peer);
    trial.time_copy();
}

} // namespace bench
