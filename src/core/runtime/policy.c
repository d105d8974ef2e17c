/* Policies: their text form, PARPRIM_BACKEND, and the checks on their fields. */
#include "core/runtime/policy.h"

#include <assert.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/runtime/backend_table.h"
#include "core/runtime/report.h"
#include "core/runtime/run.h"

static_assert(sizeof(void *) != 8 || sizeof(parprim_policy) == 128, "the policy's size is ABI");

enum { LARGEST_DEVICE = 0xffff, QUOTED_TEXT_SIZE = 64 };

static const char spaces[] = " \t\r\n";

typedef struct parsed_text {
    parprim_policy policy;
    char problem[256]; /* empty if the text is good */
} parsed_text;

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

/* Reads digits, and moves past them. Returns -1 if there are none. */
static long long read_number(const char **text)
{
    if (**text < '0' || **text > '9')
        return -1;
    char *end;
    const long long number = strtoll(*text, &end, 10);
    *text = end;
    return number;
}

static bool is_blank(const char *text)
{
    return !text[strspn(text, spaces)];
}

/* Sets the device from the launcher's node-local rank, or else the problem. */
static void read_local_rank(parsed_text *parsed)
{
    /* The schedulers' are last, since a launcher inside a job passes the one value that it has
     * inherited on to all its ranks. */
    static const char *const variables[] = {
        "OMPI_COMM_WORLD_LOCAL_RANK", /* Open MPI */
        "MVP_COMM_WORLD_LOCAL_RANK",  /* MVAPICH 3 */
        "MV2_COMM_WORLD_LOCAL_RANK",  /* MVAPICH2 */
        "MPI_LOCALRANKID",            /* Hydra, the launcher of MPICH */
        "PALS_LOCAL_RANKID",          /* HPE's launcher */
        "LOCAL_RANK",                 /* torchrun and its kin */
        "FLUX_TASK_LOCAL_ID",
        "SLURM_LOCALID",
    };
    for (size_t i = 0; i < sizeof(variables) / sizeof(*variables); i++) {
        const char *const value = getenv(variables[i]), *rest = value;
        if (!value || is_blank(value))
            continue;
        const long long rank = read_number(&rest);
        if (rank >= 0 && rank <= LARGEST_DEVICE && is_blank(rest))
            parsed->policy.device = PARPRIM_LOCAL_GPU((int32_t)rank);
        else
            snprintf(parsed->problem, sizeof(parsed->problem),
                     "%s is \"%.*s\", and must be a number from 0 to %d", variables[i],
                     QUOTED_TEXT_SIZE, value, LARGEST_DEVICE);
        return;
    }
    strcpy(parsed->problem, "no launcher has set a node-local rank, such as "
                            "OMPI_COMM_WORLD_LOCAL_RANK, MPI_LOCALRANKID or SLURM_LOCALID; start "
                            "the program with mpirun or srun, or use cuda:DEVICE");
}

/* Reads what follows the colon. Returns false if it is not of the backend's form. */
static bool parse_suffix(parsed_text *parsed, const char *text)
{
    parprim_policy *const policy = &parsed->policy;
    const bool has_devices = pp_backends[policy->backend].driver_loaded;
    const size_t length = strcspn(text, spaces);
    if (has_devices && is_word(text, length, "local") && is_blank(text + length)) {
        read_local_rank(parsed);
        return true;
    }

    const long long number = read_number(&text);
    if (policy->backend == PARPRIM_OMP && number >= 1 && number <= INT32_MAX)
        policy->threads = (int32_t)number;
    else if (has_devices && number >= 0 && number <= LARGEST_DEVICE)
        policy->device = PARPRIM_GPU((int32_t)number);
    else
        return false;
    return is_blank(text);
}

static parsed_text parse(const char *text)
{
    parsed_text parsed = {0};
    if (is_blank(text))
        return parsed;

    text += strspn(text, spaces);
    const size_t length = strcspn(text, ": \t\r\n");
    parsed.policy.backend = find_backend(text, length);
    text += length;
    if (parsed.policy.backend == PARPRIM_DEFAULT ||
        !(*text == ':' ? parse_suffix(&parsed, text + 1) : is_blank(text)))
        strcpy(parsed.problem,
               "use auto, serial, omp, omp:THREADS, cuda, cuda:DEVICE or cuda:local");
    return parsed;
}

parprim_status parprim_policy_parse(parprim_policy *policy, const char *text)
{
    const pp_job job = {.call.function = "parprim_policy_parse"};
    if (!policy || !text)
        return pp_fail(&job.call, PARPRIM_ERR_ARGUMENT, "%s is null; pass a policy and a string",
                       policy ? "text" : "policy");

    const parsed_text parsed = parse(text);
    if (*parsed.problem)
        return pp_fail(&job.call, PARPRIM_ERR_ARGUMENT, "text is \"%.*s\"; %s", QUOTED_TEXT_SIZE,
                       text, parsed.problem);
    policy->backend = parsed.policy.backend;
    policy->threads = parsed.policy.threads;
    policy->device = parsed.policy.device;
    return PARPRIM_OK;
}

static parsed_text environment;
static char environment_text[QUOTED_TEXT_SIZE];

static void read_environment(void)
{
    const char *const text = getenv("PARPRIM_BACKEND");
    if (text) {
        environment = parse(text);
        snprintf(environment_text, sizeof(environment_text), "%s", text);
    }
    if (environment.policy.backend == PARPRIM_DEFAULT)
        environment.policy.backend = PARPRIM_AUTO;
}

static parprim_status check_fields(const pp_call *call, const parprim_policy *policy)
{
    if (policy->backend < 0 || policy->backend >= pp_backend_count)
        return pp_fail(call, PARPRIM_ERR_ARGUMENT,
                       "policy.backend is %d; use a constant from PARPRIM_DEFAULT to PARPRIM_CUDA",
                       policy->backend);
    if (policy->threads < 0)
        return pp_fail(call, PARPRIM_ERR_ARGUMENT,
                       "policy.threads is %d; use a positive limit, or 0 for OpenMP's setting",
                       policy->threads);
    if (policy->device &&
        (policy->device < PARPRIM_GPU(0) || policy->device > PARPRIM_LOCAL_GPU(LARGEST_DEVICE)))
        return pp_fail(call, PARPRIM_ERR_ARGUMENT,
                       "policy.device is %d; use PARPRIM_GPU(k), or 0 for the data's GPU",
                       policy->device);
    if (policy->flags & ~(uint32_t)(PARPRIM_ASYNC | PARPRIM_NO_STAGING))
        return pp_fail(call, PARPRIM_ERR_ARGUMENT,
                       "policy.flags is %#x; a policy takes PARPRIM_ASYNC and PARPRIM_NO_STAGING",
                       policy->flags);
    const parprim_allocator *const allocator = policy->allocator;
    if (allocator && allocator != &pp_only_check && !(allocator->allocate && allocator->release))
        return pp_fail(call, PARPRIM_ERR_ARGUMENT,
                       "policy.allocator has a null function; set both allocate and release");
    for (size_t i = 0; i < sizeof(policy->reserved) / sizeof(*policy->reserved); i++)
        if (policy->reserved[i])
            return pp_fail(call, PARPRIM_ERR_ARGUMENT,
                           "policy.reserved[%zu] is %p; zero the policy before setting its fields",
                           i, policy->reserved[i]);
    return PARPRIM_OK;
}

static void choose_device(pp_call *call, int32_t device)
{
    call->device = device & LARGEST_DEVICE;
    call->device_is_rank = device >= PARPRIM_LOCAL_GPU(0);
}

/* Fills in what the policy has left open. */
__attribute__((noinline)) static parprim_status apply_environment(pp_job *job)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_environment);
    if (*environment.problem)
        return pp_fail(&job->call, PARPRIM_ERR_ARGUMENT, "PARPRIM_BACKEND is \"%s\"; %s",
                       environment_text, environment.problem);
    job->choice = environment.policy.backend;
    if (!job->call.threads)
        job->call.threads = environment.policy.threads;
    if (job->call.device < 0 && environment.policy.device)
        choose_device(&job->call, environment.policy.device);
    return PARPRIM_OK;
}

static parprim_status apply_backend(pp_job *job, const parprim_policy *policy)
{
    job->choice = policy->backend;
    job->call.threads = policy->threads;
    return policy->backend == PARPRIM_DEFAULT ? apply_environment(job) : PARPRIM_OK;
}

__attribute__((noinline)) static parprim_status apply_all(pp_job *job, const parprim_policy *policy)
{
    PP_TRY(check_fields(&job->call, policy));
    if (policy->device)
        choose_device(&job->call, policy->device);
    job->call.stream = policy->stream;
    job->policy_flags = policy->flags;
    job->allocator = policy->allocator;
    return apply_backend(job, policy);
}

parprim_status pp_apply_policy(pp_job *job, const parprim_policy *policy)
{
    job->policy_flags = 0;
    job->allocator = NULL;
    if (!policy)
        return apply_environment(job);
    return pp_is_plain(policy, pp_backend_count - 1) ? apply_backend(job, policy)
                                                     : apply_all(job, policy);
}
