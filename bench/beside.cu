/* Calls on a GPU on which one thread of another stream's kernel spins. Each case is one of cuda's,
 * and its rival is the same call alone. A call that needed the whole GPU would wait for that
 * kernel.
 */
#include "cases.h"
#include "cuda_check.h"

namespace bench
{
namespace
{

/* Far longer than a case takes. */
constexpr uint64_t longest_spin_ns = 3'000'000'000;

struct Signals {
    int has_started, must_stop;
};

__device__ uint64_t nanoseconds()
{
    uint64_t now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    return now;
}

__global__ void spin(volatile Signals *signals)
{
    signals->has_started = 1;
    __threadfence_system();
    const uint64_t start = nanoseconds();
    while (!signals->must_stop && nanoseconds() - start < longest_spin_ns) {
    }
}

class Spinner
{
  public:
    Spinner()
    {
        check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
        check(cudaMallocHost(&signals, sizeof *signals));
        *signals = {};
        spin<<<1, 1, 0, stream>>>(signals);
        check(cudaGetLastError());
        while (!shared().has_started && is_spinning()) {
        }
    }

    ~Spinner()
    {
        shared().must_stop = 1;
        cudaStreamSynchronize(stream);
        cudaStreamDestroy(stream);
        cudaFreeHost(signals);
    }

    bool is_spinning() const { return cudaStreamQuery(stream) == cudaErrorNotReady; }

  private:
    volatile Signals &shared() const { return *signals; }

    cudaStream_t stream;
    Signals *signals;
};

void measure_beside(Contest &c, const Measure &measure)
{
    Options options = c.options;
    options.no_peers = options.no_scratch = true;
    options.cold = false;
    Contest alone(options, c.target), beside(options, c.target);
    /* This also loads the code and makes the buffers, both of which would wait for the kernel. */
    measure(alone);
    const Spinner spinner;
    measure(beside);

    c.result.items = beside.result.items;
    c.result.seconds = beside.result.seconds;
    c.result.failures = beside.result.failures;
    c.result.others = {{"alone", alone.result.seconds.value()}};
    c.expect(spinner.is_spinning(), "something waited for the other stream's kernel");
}

} // namespace

void add_beside_cases(Catalogue &catalogue)
{
    Patterns chosen;
    chosen.add("^cuda/(sum|scan|sort|argsort)/(f32|u64|u32-u32)/(1Ki|64Ki|1Mi|16Mi)$");
    chosen.add("^cuda/(segsum|segscan|segsort|move/segment_ids)/(u32/|u64/)?(all-16|one-large)$");
    chosen.add(
        "^cuda/(fold|compact|move|search)/1Mi/[a-z_]+/[fiu]32(-f32)?(/50%|/runs-4|/random)?$");
    chosen.add("^cuda/columns/1Mi/(8xi32/to-100-nulls|string/urls)$");
    chosen.add("^cuda/(topk|nth)/f32/(1|32|1Ki)-of-1Mi$|^cuda/rows/topk/f32/32-of-4Ki$");
    chosen.add("^cuda/exact/(sum/f64/span-50/1Mi|segsum/f64/pareto)$");
    chosen.add("^cuda/deposits/[a-z_/0-9]*/64Ki/random$|^cuda/user/[a-z-]*/(1Mi|all-7)$");

    /* The catalogue has only the cases that are asked for by their own names. */
    Options everything = catalogue.options;
    everything.cases = everything.excluded_cases = everything.headline = {};
    Catalogue all(everything);
    all.target = catalogue.target;
    for (const auto add :
         {add_fold_cases, add_sort_cases, add_compact_cases, add_move_cases, add_search_cases,
          add_columns_cases, add_select_cases, add_exact_cases, add_deposit_cases, add_user_cases})
        add(all);
    for (const Case &one : all.cases)
        if (chosen.match(one.name))
            catalogue.add("beside" + one.name.substr(one.name.find('/')), "beside",
                          [measure = one.measure](Contest &c) { measure_beside(c, measure); });
}

} // namespace bench
