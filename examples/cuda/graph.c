/* Captures calls in a CUDA graph once, and replays it on new data. The graph makes a table of rows,
 * sorts each row and checks it. parprim plans on the GPU, so each replay may have rows of quite
 * different lengths. */
#include "check.h"

#include <parprim_kernel.h>

enum { ROWS = 1000, ITEMS = 1 << 20, REPLAYS = 4 };

struct table {
    int32_t keys[ITEMS];
    int32_t offsets[ROWS + 1];
    int32_t limit;
};

/* All that the host sees of a replay. */
struct exchange {
    int32_t limit, right_rows;
};

/* clang-format off */
PARPRIM_MAP(int32_t, row_length, (in(int32_t, limit, 1)), return i * 7919 % *limit;)

/* A row's keys count down to 0. */
PARPRIM_KERNEL(fill_rows, (in(int32_t, offsets, n + 1), inout(int32_t, keys, ITEMS)),
    for (int32_t at = offsets[i]; at < offsets[i + 1]; at++)
        keys[at] = offsets[i + 1] - 1 - at;
)

PARPRIM_MAP(int32_t, row_is_right,
    (in(int32_t, limit, 1), in(int32_t, offsets, n + 1), in(int32_t, keys, ITEMS)),
    for (int32_t at = offsets[i]; at < offsets[i + 1]; at++)
        if (keys[at] != at - offsets[i])
            return 0;
    return offsets[i + 1] - offsets[i] == i * 7919 % *limit;
)
/* clang-format on */

static cudaGraphExec_t capture(const parprim_policy *policy, struct exchange *pinned,
                               struct table *device)
{
    int32_t *const keys = device->keys, *const offsets = device->offsets;
    int32_t *const limit = &device->limit;
    check_cuda(cudaStreamBeginCapture(policy->stream, cudaStreamCaptureModeGlobal));
    check(parprim_copy(policy, limit, &pinned->limit, sizeof *limit));
    check(parprim_counts_to_offsets(policy, PARPRIM_OF(row_length, ROWS, limit), ROWS, offsets, 0));
    check(fill_rows(policy, ROWS, offsets, keys));
    check(parprim_segmented_sort(policy, keys, ITEMS, offsets, ROWS, 0));
    check(parprim_reduce(policy, PARPRIM_SUM, PARPRIM_OF(row_is_right, ROWS, limit, offsets, keys),
                         ROWS, &pinned->right_rows));

    cudaGraph_t graph;
    cudaGraphExec_t executable;
    check_cuda(cudaStreamEndCapture(policy->stream, &graph));
    check_cuda(cudaGraphInstantiate(&executable, graph, 0));
    check_cuda(cudaGraphDestroy(graph));
    return executable;
}

int main(void)
{
    require_gpu();

    cudaStream_t stream;
    struct exchange *pinned;
    struct table *device;
    check_cuda(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    check_cuda(cudaMallocHost((void **)&pinned, sizeof *pinned));
    check_cuda(cudaMalloc((void **)&device, sizeof *device));

    const parprim_policy policy = {
        .backend = PARPRIM_CUDA, .flags = PARPRIM_ASYNC, .stream = stream};
    cudaGraphExec_t graph = capture(&policy, pinned, device);

    /* Every row of a replay is shorter than its limit. */
    const int32_t limits[REPLAYS] = {1000, 4, 100, 1};
    int right = 0;
    for (int replay = 0; replay < REPLAYS; replay++) {
        *pinned = (struct exchange){.limit = limits[replay]};
        check_cuda(cudaGraphLaunch(graph, stream));
        /* This also reports what only the GPU can see, such as a negative length. */
        check(parprim_wait(&policy));
        right += pinned->right_rows == ROWS;
    }
    printf("%d of %d replays are right\n", right, REPLAYS);

    check_cuda(cudaGraphExecDestroy(graph));
    check_cuda(cudaFree(device));
    check_cuda(cudaFreeHost(pinned));
    check_cuda(cudaStreamDestroy(stream));
    return right == REPLAYS ? EXIT_SUCCESS : EXIT_FAILURE;
}
