#include "plugins/outcome.h"

#include "slurm/protocol.h"

#include <slurm/slurm.h>
#include <slurm/spank.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef SLURM_COMPLETE_TAKES_ID
static slurm_step_id_t whole_job(uint32_t job)
{
    slurm_step_id_t id = SLURM_STEP_ID_INITIALIZER;

    id.job_id = job;
    return id;
}
#define JOB_TO_COMPLETE(job) ((slurm_step_id_t[]){whole_job(job)})
#else
#define JOB_TO_COMPLETE(job) (job)
#endif

#ifdef SLURM_LOAD_TAKES_ID
#define JOB_TO_LOAD(job) whole_job(job)
#define ID_OF(info) ((info)->step_id.job_id)
#else
#define JOB_TO_LOAD(job) (job)
#define ID_OF(info) ((info)->job_id)
#endif

struct outcome outcome_of(uint32_t job)
{
    struct outcome outcome = {.is_running = true};
    job_info_msg_t *answer = NULL;

    if (slurm_load_job(&answer, JOB_TO_LOAD(job), SHOW_ALL) != SLURM_SUCCESS)
        return outcome;
    /* An array's own id brings all its tasks, and a heterogeneous job's all its parts. */
    for (uint32_t i = 0; i < answer->record_count; i++) {
        const slurm_job_info_t *info = &answer->job_array[i];
        uint32_t state = info->job_state & JOB_STATE_BASE;

        if (ID_OF(info) == job)
            outcome.is_running = state == JOB_RUNNING || state == JOB_SUSPENDED;
        outcome.is_completing |= (info->job_state & JOB_COMPLETING) != 0;
        outcome.is_undelivered |= info->exit_code == W_EXITCODE(UNDELIVERED_STATUS, 0);
    }
    slurm_free_job_info_msg(answer);
    return outcome;
}

void outcome_set_undelivered(uint32_t job)
{
    if (slurm_complete_job(JOB_TO_COMPLETE(job), W_EXITCODE(UNDELIVERED_STATUS, 0)) !=
            SLURM_SUCCESS &&
        errno != ESLURM_ALREADY_DONE)
        slurm_error("jobcell: cell %u: cannot tell Slurm that the job has failed: %m", job);
}

/* In a child, since Slurm drains the node if its epilog dies. */
void outcome_set_undelivered_from_epilog(uint32_t job)
{
    pid_t pid = fork();

    if (pid == 0) {
        slurm_init(NULL);
        outcome_set_undelivered(job);
        _exit(0);
    }
    if (pid > 0)
        waitpid(pid, NULL, 0);
}
