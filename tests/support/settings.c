/* Reads the settings of a test run from the environment. */
#include "settings.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool testing_cuda(void)
{
    const char *backend = getenv("PARPRIM_BACKEND");
    return backend && strcasestr(backend, "cuda");
}

int64_t by_size(int64_t small, int64_t medium, int64_t large)
{
    const char *size = getenv("PARPRIM_TEST_SIZE");
    if (!size || !*size)
        return testing_cuda() ? large : medium;
    if (strcmp(size, "small") == 0)
        return small;
    return strcmp(size, "large") == 0 ? large : medium;
}

uint64_t test_seed(void)
{
    const char *seed = getenv("PARPRIM_TEST_SEED");
    return seed ? strtoull(seed, NULL, 0) : 0;
}

enum { EXIT_SKIP = 77 }; /* as Meson expects */

static bool gpu_is_required(void)
{
    const char *required = getenv("PARPRIM_REQUIRE_GPU");
    return required && strcmp(required, "1") == 0;
}

int check_backend(void)
{
    char description[256];
    const parprim_status status = parprim_policy_describe(NULL, description, sizeof description);
    if (status != PARPRIM_OK) {
        const bool skip =
            status == PARPRIM_ERR_UNAVAILABLE && !(testing_cuda() && gpu_is_required());
        fprintf(stderr, "%s: %s\n", skip ? "Skipped" : "Failed", parprim_last_error());
        return skip ? EXIT_SKIP : EXIT_FAILURE;
    }

    const char *isa = getenv("PARPRIM_ISA");
    if (isa && *isa && !testing_cuda() && !strstr(description, isa)) {
        const bool skip = strcmp(isa, "baseline") != 0;
        fprintf(stderr, "%s: PARPRIM_ISA is %s, but the library runs on %s\n",
                skip ? "Skipped" : "Failed", isa, description);
        return skip ? EXIT_SKIP : EXIT_FAILURE;
    }
    fprintf(stderr, "Testing %s\n", description);
    return EXIT_SUCCESS;
}
