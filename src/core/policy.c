/* Policies: their text form, PARPRIM_BACKEND, and the checks on their fields. */
#include "core/policy.h"

#include <assert.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/backend_table.h"
#include "core/report.h"

static_assert(sizeof(void *) != 8 || sizeof(parprim_policy) == 128, "the policy's size is ABI");

enum { LARGEST_DEVICE = 0xffff, QUOTED_TEXT_SIZE = 64 };

static const char spaces[] = " \t\r\n";
static const char valid_words[] = "auto, serial, omp, omp:THREADS, cuda or cuda:DEVICE";

const char *parprim_backend_name(parprim_backend backend)
{
    return backend >= 0 && backend < pp_backend_count ? pp_backends[backend].name : NULL;
}

/* Not strncasecmp, which follows the locale. Names are lower-case letters. */
static bool is_word(const char *text, size_t length, const char *word)
{
    if (!word || strlen(word) != length)
        return false;
    for (size_t i = 0; i < length; i++)
        if ((text[i] | 0x20) != word[i])
            return false;
    return true;
}

static parprim_backend find_backend(const char *text, size_t length)
{
    for (parprim_backend id = PARPRIM_AUTO; id < pp_backend_count; id++)
        if (is_word(text, length, pp_backends[id].name) ||
            is_word(text, length, pp_backends[id].alias))
            return id;
    return PARPRIM_DEFAULT;
}

/* Reads the number after a colon, and moves past it. */
static bool parse_number(parprim_policy *policy, const char **text)
{
    if (**text < '0' || **text > '9')
        return false;
    char *end;
    const long long number = strtoll(*text, &end, 10);
    *text = end;

    if (policy->backend == PARPRIM_OMP && number >= 1 && number <= INT32_MAX)
        policy->threads = (int32_t)number;
    else if (pp_backends[policy->backend].driver_loaded && number <= LARGEST_DEVICE)
        policy->device = PARPRIM_GPU((int32_t)number);
    else
        return false;
    return true;
}

/* Fills a zeroed policy. */
static bool parse(parprim_policy *policy, const char *text)
{
    text += strspn(text, spaces);
    if (!*text)
        return true;

    const size_t length = strcspn(text, ": \t\r\n");
    policy->backend = find_backend(text, length);
    text += length;
    if (*text == ':') {
        text++;
        if (!parse_number(policy, &text))
            return false;
    }
    return policy->backend != PARPRIM_DEFAULT && !text[strspn(text, spaces)];
}

parprim_status parprim_policy_parse(parprim_policy *policy, const char *text)
{
    const pp_job job = {.call.function = "parprim_policy_parse"};
    if (!policy || !text)
        return pp_fail(&job.call, PARPRIM_ERR_ARGUMENT, "%s is null; pass a policy and a string",
                       policy ? "text" : "policy");

    parprim_policy parsed = {0};
    if (!parse(&parsed, text))
        return pp_fail(&job.call, PARPRIM_ERR_ARGUMENT, "text is \"%.*s\"; use %s",
                       QUOTED_TEXT_SIZE, text, valid_words);
    policy->backend = parsed.backend;
    policy->threads = parsed.threads;
    policy->device = parsed.device;
    return PARPRIM_OK;
}

static struct {
    parprim_policy policy;
    bool valid;
    char text[QUOTED_TEXT_SIZE];
} environment;

static void read_environment(void)
{
    const char *const text = getenv("PARPRIM_BACKEND");
    environment.valid = !text || parse(&environment.policy, text);
    if (!environment.valid)
        snprintf(environment.text, sizeof(environment.text), "%s", text);
    if (environment.policy.backend == PARPRIM_DEFAULT)
        environment.policy.backend = PARPRIM_AUTO;
}

static parprim_status check_fields(const pp_call *call, const parprim_policy *policy)
{
    if (!parprim_backend_name(policy->backend))
        return pp_fail(call, PARPRIM_ERR_ARGUMENT,
                       "policy.backend is %d; use a constant from PARPRIM_DEFAULT to PARPRIM_CUDA",
                       policy->backend);
    if (policy->threads < 0)
        return pp_fail(call, PARPRIM_ERR_ARGUMENT,
                       "policy.threads is %d; use a positive limit, or 0 for OpenMP's setting",
                       policy->threads);
    if (policy->device &&
        (policy->device < PARPRIM_GPU(0) || policy->device > PARPRIM_GPU(LARGEST_DEVICE)))
        return pp_fail(call, PARPRIM_ERR_ARGUMENT,
                       "policy.device is %d; use PARPRIM_GPU(k), or 0 for the data's GPU",
                       policy->device);
    if (policy->flags & ~(uint32_t)(PARPRIM_ASYNC | PARPRIM_NO_STAGING))
        return pp_fail(call, PARPRIM_ERR_ARGUMENT,
                       "policy.flags is %#x; a policy takes PARPRIM_ASYNC and PARPRIM_NO_STAGING",
                       policy->flags);
    if (policy->allocator && !(policy->allocator->allocate && policy->allocator->release))
        return pp_fail(call, PARPRIM_ERR_ARGUMENT,
                       "policy.allocator has a null function; set both allocate and release");
    for (size_t i = 0; i < sizeof(policy->reserved) / sizeof(*policy->reserved); i++)
        if (policy->reserved[i])
            return pp_fail(call, PARPRIM_ERR_ARGUMENT,
                           "policy.reserved[%zu] is %p; zero the policy before setting its fields",
                           i, policy->reserved[i]);
    return PARPRIM_OK;
}

parprim_status pp_apply_policy(pp_job *job, const parprim_policy *policy)
{
    static const parprim_policy defaults;
    if (policy)
        PP_TRY(check_fields(&job->call, policy));
    else
        policy = &defaults;

    const parprim_policy *chooser = policy;
    if (policy->backend == PARPRIM_DEFAULT) {
        static pthread_once_t once = PTHREAD_ONCE_INIT;
        pthread_once(&once, read_environment);
        if (!environment.valid)
            return pp_fail(&job->call, PARPRIM_ERR_ARGUMENT, "PARPRIM_BACKEND is \"%s\"; use %s",
                           environment.text, valid_words);
        chooser = &environment.policy;
    }

    const int32_t device = policy->device ? policy->device : chooser->device;
    job->call.device = device ? device - PARPRIM_GPU(0) : -1;
    job->call.threads = policy->threads ? policy->threads : chooser->threads;
    job->call.stream = policy->stream;
    job->choice = chooser->backend;
    job->policy_flags = policy->flags;
    job->allocator = policy->allocator;
    return PARPRIM_OK;
}
