/* Error handling for the CUDA examples: say what failed, and stop. */
#ifndef CHECK_H
#define CHECK_H

#include <cuda_runtime_api.h>
#include <parprim.h>

#include <stdio.h>
#include <stdlib.h>

static inline void check_cuda(cudaError_t error)
{
    if (error != cudaSuccess) {
        fprintf(stderr, "CUDA: %s\n", cudaGetErrorString(error));
        exit(EXIT_FAILURE);
    }
}

static inline void check(parprim_status status)
{
    if (status != PARPRIM_OK) {
        fprintf(stderr, "%s\n", parprim_last_error());
        exit(EXIT_FAILURE);
    }
}

/* 77 is the exit status that test runners take as a skip. */
static inline void require_gpu(void)
{
    if (parprim_policy_check(&(parprim_policy){.backend = PARPRIM_CUDA}) != PARPRIM_OK) {
        fprintf(stderr, "%s\n", parprim_last_error());
        exit(77);
    }
}

#endif
