/* Captures calls in a CUDA graph once, and replays it on new data. The graph turns row lengths
 * into offsets and sorts each row. parprim plans on the GPU, so each replay may have rows of
 * quite different lengths. */
#include "check.h"

#include <stdbool.h>
#include <string.h>

enum { ROWS = 1000, ITEMS = 1 << 20, REPLAYS = 4 };

struct table {
    int32_t keys[ITEMS];
    int32_t lengths[ROWS];
    int32_t offsets[ROWS + 1];
};

static cudaGraphExec_t capture(const parprim_policy *policy, struct table *pinned,
                               struct table *device)
{
    check_cuda(cudaStreamBeginCapture(policy->stream, cudaStreamCaptureModeGlobal));
    check(parprim_copy(policy, device, pinned, sizeof *pinned));
    check(parprim_counts_to_offsets(policy, device->lengths, ROWS, device->offsets, 0));
    check(parprim_segmented_sort(policy, device->keys, ITEMS, device->offsets, ROWS, 0));
    check(parprim_copy(policy, pinned, device, sizeof *pinned));

    cudaGraph_t graph;
    cudaGraphExec_t executable;
    check_cuda(cudaStreamEndCapture(policy->stream, &graph));
    check_cuda(cudaGraphInstantiate(&executable, graph, 0));
    check_cuda(cudaGraphDestroy(graph));
    return executable;
}

/* Rows shorter than `limit`, and a last one with the rest. A row of length n gets the keys n - 1
 * down to 0. */
static void fill(struct table *table, int32_t limit)
{
    int32_t used = 0;
    for (int row = 0; row < ROWS; row++) {
        const int32_t length = row < ROWS - 1 ? row * 7919 % limit : ITEMS - used;
        table->lengths[row] = length;
        for (int32_t key = length - 1; key >= 0; key--)
            table->keys[used++] = key;
    }
    memset(table->offsets, 0, sizeof table->offsets);
}

static bool is_right(const struct table *table)
{
    int32_t used = 0;
    for (int row = 0; row < ROWS; row++) {
        for (int32_t key = 0; key < table->lengths[row]; key++)
            if (table->keys[used++] != key)
                return false;
        if (table->offsets[row + 1] != used)
            return false;
    }
    return true;
}

int main(void)
{
    require_gpu();

    cudaStream_t stream;
    struct table *pinned, *device;
    check_cuda(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    check_cuda(cudaMallocHost((void **)&pinned, sizeof *pinned));
    check_cuda(cudaMalloc((void **)&device, sizeof *device));

    const parprim_policy policy = {
        .backend = PARPRIM_CUDA, .flags = PARPRIM_ASYNC, .stream = stream};
    cudaGraphExec_t graph = capture(&policy, pinned, device);

    const int32_t limits[REPLAYS] = {1000, 4, 100, 1};
    int right = 0;
    for (int replay = 0; replay < REPLAYS; replay++) {
        fill(pinned, limits[replay]);
        check_cuda(cudaGraphLaunch(graph, stream));
        /* This also reports what only the GPU can see, such as a negative length. */
        check(parprim_wait(&policy));
        right += is_right(pinned);
    }
    printf("%d of %d replays are right\n", right, REPLAYS);

    check_cuda(cudaGraphExecDestroy(graph));
    check_cuda(cudaFree(device));
    check_cuda(cudaFreeHost(pinned));
    check_cuda(cudaStreamDestroy(stream));
    return right == REPLAYS ? EXIT_SUCCESS : EXIT_FAILURE;
}
