/* The answers that let short calls skip the job. */
#include "core/ops/at_once.h"

#include "core/runtime/run.h"

const pp_at_once *_Atomic pp_answers[PARPRIM_OMP + 1];
const pp_call pp_unlogged_call;

parprim_status pp_run_and_keep_answer(pp_job *job, const parprim_policy *policy, const void *args,
                                      bool has_work)
{
    PP_TRY(pp_run(job, args, has_work));
    /* Without work, the backend has not been checked. */
    if (!has_work || job->logs || (policy && !pp_is_plain(policy, PARPRIM_OMP)))
        return PARPRIM_OK;
    const parprim_backend named = policy ? policy->backend : PARPRIM_DEFAULT;
    if (!pp_answers[named])
        pp_answers[named] = job->backend->at_once;
    return PARPRIM_OK;
}
