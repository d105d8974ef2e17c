/* A pipeline on several streams. Each batch of samples is drawn, summed, sorted for its median and
 * checked, while other batches are at other stages. The results land in pinned memory, so no call
 * waits: the host waits once for each stream, at the end. */
#include "check.h"
#include "random.h"

enum { STREAMS = 4, BATCHES = 16, SAMPLES = 1 << 20 };

struct summary {
    uint64_t sum, sum_when_sorted;
    int64_t below_median, up_to_median;
};

/* clang-format off */
PARPRIM_KERNEL(draw, (uses(random_numbers), value(int, batch), out(uint32_t, samples, n)),
    samples[i] = (uint32_t)random_bits(batch * n + i);
)
/* clang-format on */

/* `samples` is device memory that only this policy's stream uses. */
static void enqueue_batch(const parprim_policy *policy, int batch, uint32_t *samples,
                          struct summary *summary)
{
    const uint32_t *const median = samples + SAMPLES / 2;
    check(draw(policy, SAMPLES, batch, samples));
    check(parprim_reduce(policy, PARPRIM_SUM, samples, SAMPLES, &summary->sum));
    check(parprim_sort(policy, samples, SAMPLES, 0));
    check(parprim_reduce(policy, PARPRIM_SUM, samples, SAMPLES, &summary->sum_when_sorted));
    check(parprim_count_if(policy, samples, SAMPLES, PARPRIM_LT, median, &summary->below_median));
    check(parprim_count_if(policy, samples, SAMPLES, PARPRIM_LE, median, &summary->up_to_median));
}

static bool is_right(const struct summary *summary)
{
    return summary->sum == summary->sum_when_sorted && summary->below_median <= SAMPLES / 2 &&
           SAMPLES / 2 < summary->up_to_median;
}

int main(void)
{
    require_gpu();

    struct summary *summaries;
    check_cuda(cudaMallocHost((void **)&summaries, BATCHES * sizeof *summaries));

    parprim_policy policies[STREAMS];
    uint32_t *samples[STREAMS];
    for (int s = 0; s < STREAMS; s++) {
        cudaStream_t stream;
        check_cuda(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
        check_cuda(cudaMalloc((void **)&samples[s], SAMPLES * sizeof **samples));
        policies[s] =
            (parprim_policy){.backend = PARPRIM_CUDA, .flags = PARPRIM_ASYNC, .stream = stream};
    }

    for (int batch = 0; batch < BATCHES; batch++)
        enqueue_batch(&policies[batch % STREAMS], batch, samples[batch % STREAMS],
                      &summaries[batch]);

    for (int s = 0; s < STREAMS; s++) {
        check(parprim_wait(&policies[s]));
        check_cuda(cudaFree(samples[s]));
        check_cuda(cudaStreamDestroy(policies[s].stream));
    }

    int right = 0;
    for (int batch = 0; batch < BATCHES; batch++)
        right += is_right(&summaries[batch]);
    printf("%d of %d batches are right, on %d streams\n", right, BATCHES, STREAMS);

    check_cuda(cudaFreeHost(summaries));
    return right == BATCHES ? EXIT_SUCCESS : EXIT_FAILURE;
}
