/* histogram and scatter_reduce, on named patterns of indices and on generated ones. Every check is
 * exact. */
#include "arrays.h"
#include "cases.h"
#include "sums.h"
#include "task.h"

#include <algorithm>
#include <atomic>

namespace bench
{
namespace
{

/* ---- Indices ---- */

enum class Pattern : uint8_t { random, sorted, streams, equal, zipf, cancelling };

struct FillIndices {
    static constexpr int64_t streams = 4; /* each sorted, which take turns */

    int32_t *index;
    int64_t n, bins;
    Pattern pattern;

    ANYWHERE int64_t bin_of(int64_t i) const
    {
        const Numbers random = {Numbers::below, bins};
        switch (pattern) {
        case Pattern::sorted: return i * bins / n;
        case Pattern::streams: return (i + i % streams * n) * bins / (streams * n);
        case Pattern::equal: return bins / 2;
        case Pattern::zipf:
            return permuted(int64_t(integer_key(Distribution::zipf, 32, i, bins)) - 1, bins);
        case Pattern::cancelling: return random[i < n - 1 - i ? i : n - 1 - i];
        default: return random[i];
        }
    }

    ANYWHERE void operator()(int64_t i) const { index[i] = int32_t(bin_of(i)); }
};

struct KeysToIndices {
    Array keys;
    int32_t *index;
    uint64_t divisor, bins;

    ANYWHERE void operator()(int64_t i) const { index[i] = int32_t(keys.bits(i) / divisor % bins); }
};

Work work_for(Contest &c, Op op, int64_t n, int64_t bins)
{
    Work w = start_work(c, op, n);
    w.n_out = bins;
    w.items = c.place.array(Buffer::items, i32, n);
    return w;
}

/* Keys of 32 bits wrap around the outputs, which keeps their strides. Those of 64 are scaled to
 * them, which keeps their order and their clusters. */
void generate_indices(Contest &c, const Work &w, const keygen_recipe &recipe)
{
    const Array keys = c.place.array(Buffer::input_keys, recipe.type, w.n);
    fill_keys(c.place, keys, w.n, recipe);
    uint64_t greatest = 0;
    if (recipe.type == u64)
        check_status(parprim_reduce(&c.policy, PARPRIM_MAX, keys.as<uint64_t>(), w.n, &greatest));
    const uint64_t bins = w.n_out;
    c.place.for_each(w.n, KeysToIndices{keys, w.items.as<int32_t>(), greatest / bins + 1, bins});
}

/* ---- Checks ---- */

/* Without indices, each item is a group of its own. */
struct Weigh {
    Array items, index;

    ANYWHERE uint64_t operator()(int64_t i) const
    {
        return weighed(items, i, index.data ? index.bits(i) : i);
    }
};

struct AddBits {
    Array array;

    ANYWHERE uint64_t operator()(int64_t i) const { return array.bits(i); }
};

/* ---- What a user would write ---- */

/* A histogram's items. */
struct Ones {
    ANYWHERE uint32_t operator[](int64_t) const { return 1; }
};

/* On the CPU, this is what `omp atomic` compiles to. */
template <class T, class In>
struct AddAtomically {
    In in;
    const int32_t *index;
    T *out;

    ANYWHERE void operator()(int64_t i) const
    {
        T *const output = out + index[i];
#ifdef __CUDA_ARCH__
        atomicAdd(output, in[i]);
#else
        if constexpr (std::is_integral_v<T>) {
            __atomic_fetch_add(output, in[i], __ATOMIC_RELAXED);
        } else {
            T seen = *output, next = seen + in[i];
            while (!__atomic_compare_exchange(output, &seen, &next, true, __ATOMIC_RELAXED,
                                              __ATOMIC_RELAXED))
                next = seen + in[i];
        }
#endif
    }
};

/* OpenMP's array reduction, with its copies off the stack and merged by all threads. */
template <class T, class In>
Call array_reduction(const AddAtomically<T, In> job, int64_t n, int64_t bins, int threads)
{
    const int64_t stride = bins + 32;
    T *copies =
        static_cast<T *>(host_place().buffer(Buffer::peer_scratch, threads * stride * sizeof(T)));
    return [=](int64_t) {
        std::atomic<int> used = 0;
        sum_on_threads(n, threads, [&](int64_t begin, int64_t end) {
            const auto [in, index, out] = job;
            T *const own = copies + used++ * stride;
            std::fill_n(own, bins, T());
            for (int64_t i = begin; i < end; i++)
                own[index[i]] += in[i];
            return 0;
        });
        sum_on_threads(bins, threads, [&](int64_t begin, int64_t end) {
            for (int copy = 0; copy < used; copy++)
                for (int64_t bin = begin; bin < end; bin++)
                    job.out[bin] += copies[copy * stride + bin];
            return 0;
        });
    };
}

/* Whom parprim is timed beside. A search needs one peer that is quick on any indices. */
enum class Field : uint8_t { with_peers, with_one_loop, alone };

template <class T, class In>
void time_loops(Contest &c, const Work &w, In in, Field field, Output output)
{
    const AddAtomically<T, In> job = {in, w.items.as<int32_t>(), w.out.as<T>()};
    const bool has_copies = !c.place.on_gpu && w.threads * w.n_out <= 4 * w.n;
    const bool has_atomics =
        field == Field::with_peers ? c.place.on_gpu || w.threads > 1 : !has_copies;
    if (has_atomics)
        c.time_peer("atomics", Call([&](int64_t) { c.place.for_each(w.n, job, w.threads); }),
                    output);
    if (has_copies)
        c.time_peer("array-reduction", array_reduction(job, w.n, w.n_out, w.threads), output);
}

/* ---- Cases ---- */

/* The outputs are cleared outside the time, which favours the loops over a histogram. */
void make_outputs(Contest &c, Work &w, parprim_type type)
{
    w.out = c.output(Buffer::out, type, w.n_out);
    c.restore = [&c, w] { fill_numbers(c.place, w.out, w.n_out, {Numbers::below, 0}); };
}

void expect_sums(Contest &c, const Work &w)
{
    const uint64_t expected = c.place.sum(w.n, Weigh{w.values, w.items});
    c.is_right = [&c, w, expected] { return c.place.sum(w.n_out, Weigh{w.out, {}}) == expected; };
}

void histogram(Contest &c, Work &w, Field field)
{
    const uint32_t one = 1;
    w.values = c.place.array(Buffer::values, u32, w.n);
    check_status(parprim_fill(&c.policy, w.values.as<uint32_t>(), w.n, &one));
    make_outputs(c, w, u32);
    expect_sums(c, w);
    c.time_parprim([&](int64_t) {
        check_status(parprim_histogram(&c.policy, w.items.as<int32_t>(), w.n, w.out.as<uint32_t>(),
                                       w.n_out, PARPRIM_SKIP_OUTSIDE));
    });
    if (field == Field::alone)
        return;
    for (const Peer *peer : peers<Work>())
        c.time_peer(*peer, w);
    time_loops<uint32_t>(c, w, Ones(), field, Output::same);
}

template <class T>
void time_scatter_reduce(Contest &c, const Work &w)
{
    c.time_parprim([&](int64_t) {
        check_status(parprim_scatter_reduce(&c.policy, PARPRIM_SUM, w.values.as<T>(),
                                            w.items.as<int32_t>(), w.n, w.out.as<T>(), w.n_out,
                                            PARPRIM_SKIP_OUTSIDE));
    });
}

template <class T>
void scatter_reduce(Contest &c, Work &w, Field field)
{
    w.values = c.place.array(Buffer::values, std::is_integral_v<T> ? u32 : f64, w.n);
    fill_numbers(c.place, w.values, w.n, whole_numbers);
    make_outputs(c, w, w.values.type);
    expect_sums(c, w);
    time_scatter_reduce<T>(c, w);
    if (field != Field::alone)
        time_loops<T>(c, w, w.values.as<const T>(), field, Output::same);
}

/* Items over 2,000 binades that cancel within each output, which no estimate settles. */
void scatter_cancelling(Contest &c, int64_t n, int64_t bins)
{
    Work w = work_for(c, Op::scatter_reduce, n, bins);
    w.values = c.place.array(Buffer::values, f64, n);
    c.place.for_each(n, FillIndices{w.items.as<int32_t>(), n, bins, Pattern::cancelling});
    c.place.for_each(n, FillCancelling{w.values, n, 2000});
    make_outputs(c, w, f64);
    c.is_right = [&] {
        return c.place.sum(bins, AddBits{w.out}) == bit_cast<uint64_t>(FillCancelling::total);
    };
    time_scatter_reduce<double>(c, w);
    time_loops<double>(c, w, w.values.as<const double>(), Field::with_peers, Output::unrelated);
}

void add_call(Catalogue &catalogue, const std::string &name, Op op,
              void (*measure)(Contest &, Work &, Field))
{
    static const std::pair<const char *, Pattern> patterns[] = {{"random", Pattern::random},
                                                                {"sorted", Pattern::sorted},
                                                                {"streams", Pattern::streams},
                                                                {"zipf", Pattern::zipf},
                                                                {"equal", Pattern::equal}};
    const int64_t n = catalogue.options.items;
    for (const int64_t bins : {int64_t(256), 64 * Ki, 4 * Mi, 128 * Mi}) {
        const std::string path = name + "/" + count_name(bins);
        for (const auto &named : patterns)
            catalogue.add(
                "deposits/" + path + "/" + named.first, "deposits/" + name + "/(all)",
                [=, pattern = named.second](Contest &c) {
                    Work w = work_for(c, op, n, bins);
                    c.place.for_each(n, FillIndices{w.items.as<int32_t>(), n, bins, pattern});
                    measure(c, w, Field::with_peers);
                });
        add_series(catalogue, "recipes/" + path, {u64, u32},
                   [=](Contest &c, const keygen_recipe &recipe, bool) {
                       Work w = work_for(c, op, std::min(n, 16 * Mi), bins);
                       generate_indices(c, w, recipe);
                       measure(c, w, c.place.on_gpu ? Field::alone : Field::with_one_loop);
                   });
    }
}

} // namespace

void add_deposit_cases(Catalogue &catalogue)
{
    add_call(catalogue, "histogram", Op::histogram, histogram);
    add_call(catalogue, "scatter_reduce/u32", Op::scatter_reduce, scatter_reduce<uint32_t>);
    add_call(catalogue, "scatter_reduce/f64", Op::scatter_reduce, scatter_reduce<double>);
    catalogue.add("deposits/scatter_reduce/f64/64Ki/cancelling",
                  "deposits/scatter_reduce/f64/(all)",
                  [](Contest &c) { scatter_cancelling(c, c.options.items, 64 * Ki); });
}

} // namespace bench
