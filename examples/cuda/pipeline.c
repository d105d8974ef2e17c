/* A pipeline on several streams. Each batch of samples is uploaded, summed and sorted for its
 * median, while other batches are at other stages. The results land in pinned memory, so no call
 * waits: the host waits once for each stream, at the end. */
#include "check.h"

#include <stdbool.h>

enum { STREAMS = 4, BATCHES = 16, SAMPLES = 1 << 20 };

struct summary {
    uint64_t sum;
    uint32_t median;
};

/* `work` is device memory that only this policy's stream uses. */
static void enqueue_batch(const parprim_policy *policy, const uint32_t *samples, uint32_t *work,
                          struct summary *summary)
{
    check(parprim_copy(policy, work, samples, SAMPLES * sizeof *work));
    check(parprim_reduce(policy, PARPRIM_SUM, work, SAMPLES, &summary->sum));
    check(parprim_sort(policy, work, SAMPLES, 0));
    check(parprim_copy(policy, &summary->median, work + SAMPLES / 2, sizeof *work));
}

static bool is_right(const uint32_t *samples, const struct summary *summary)
{
    uint64_t sum = 0;
    int below = 0, equal = 0;
    for (int i = 0; i < SAMPLES; i++) {
        sum += samples[i];
        below += samples[i] < summary->median;
        equal += samples[i] == summary->median;
    }
    return sum == summary->sum && below <= SAMPLES / 2 && SAMPLES / 2 < below + equal;
}

int main(void)
{
    require_gpu();

    uint32_t(*samples)[SAMPLES];
    struct summary *summaries;
    check_cuda(cudaMallocHost((void **)&samples, BATCHES * sizeof *samples));
    check_cuda(cudaMallocHost((void **)&summaries, BATCHES * sizeof *summaries));
    uint32_t random = 1;
    for (int batch = 0; batch < BATCHES; batch++)
        for (int i = 0; i < SAMPLES; i++)
            samples[batch][i] = random = random * 1664525 + 1013904223;

    parprim_policy policies[STREAMS];
    uint32_t *work[STREAMS];
    for (int s = 0; s < STREAMS; s++) {
        cudaStream_t stream;
        check_cuda(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
        check_cuda(cudaMalloc((void **)&work[s], sizeof *samples));
        policies[s] =
            (parprim_policy){.backend = PARPRIM_CUDA, .flags = PARPRIM_ASYNC, .stream = stream};
    }

    for (int batch = 0; batch < BATCHES; batch++)
        enqueue_batch(&policies[batch % STREAMS], samples[batch], work[batch % STREAMS],
                      &summaries[batch]);

    for (int s = 0; s < STREAMS; s++) {
        check(parprim_wait(&policies[s]));
        check_cuda(cudaFree(work[s]));
        check_cuda(cudaStreamDestroy(policies[s].stream));
    }

    int right = 0;
    for (int batch = 0; batch < BATCHES; batch++)
        right += is_right(samples[batch], &summaries[batch]);
    printf("%d of %d batches are right, on %d streams\n", right, BATCHES, STREAMS);

    check_cuda(cudaFreeHost(samples));
    check_cuda(cudaFreeHost(summaries));
    return right == BATCHES ? EXIT_SUCCESS : EXIT_FAILURE;
}
