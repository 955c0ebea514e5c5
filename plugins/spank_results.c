#include "plugins/spank_results.h"

#include "base/clock.h"
#include "base/items.h"
#include "base/memory.h"
#include "slurm/protocol.h"

#include <fcntl.h>
#include <slurm/slurm.h>
#include <stdio.h>
#include <sys/param.h>
#include <sys/wait.h>
#include <unistd.h>

/* For a job that Slurm shows as completing. A node gives up on a copy that stalls long before. */
#define COMPLETION_PATIENCE DAY

/* Of this slurmstepd's one step. */
static uint32_t tasks_ended;
static bool a_task_failed;

/* From 25.11, a job is named by more than its number. */
#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(25, 11, 0)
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
#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(26, 5, 0)
#define JOB_TO_LOAD(job) whole_job(job)
#else
#define JOB_TO_LOAD(job) (job)
#endif

static bool is_step(spank_t spank, uint32_t wanted)
{
    uint32_t step = 0;

    return spank_get_item(spank, S_JOB_STEPID, &step) == ESPANK_SUCCESS && step == wanted;
}

bool spank_results_is_script(spank_t spank)
{
    return is_step(spank, SLURM_BATCH_SCRIPT);
}

bool spank_results_note_exit(spank_t spank)
{
    uint32_t tasks = 0;
    int status = 0;

    spank_get_item(spank, S_TASK_EXIT_STATUS, &status);
    spank_get_item(spank, S_JOB_LOCAL_TASK_COUNT, &tasks);
    a_task_failed |= status != 0;
    return ++tasks_ended == tasks && is_step(spank, 0);
}

void spank_results_fail_job(uint32_t job)
{
    if (slurm_complete_job(JOB_TO_COMPLETE(job), W_EXITCODE(UNDELIVERED_STATUS, 0)) !=
            SLURM_SUCCESS &&
        errno != ESLURM_ALREADY_DONE)
        slurm_error("jobcell: cell %u: cannot tell Slurm that the job has failed: %m", job);
}

static int ask(const struct call *call, const char *verb, const char *request, int *fds)
{
    AUTO_STRINGS struct strings variables = {0};
    struct call asking = *call;

    items_add(&variables, REQUEST_VARIABLE, request);
    asking.verb = verb;
    asking.variables = variables;
    asking.speaks_to_user = true;
    return helper_ask(&asking, fds);
}

void spank_results_deliver(struct call *call, const char *moment)
{
    int verdict = ask(call, "deliver", moment, NULL);
    bool is_script = text_equal(moment, "script");

    if (verdict < 0)
        slurm_error("jobcell: cell %u: its stage-out is tried again as it ends; see `jobcell held`",
                    call->job);
    /* A job that has failed by itself keeps its own exit code. After a step, only the helper knows
     * whether the job is over. */
    if (!a_task_failed &&
        (verdict == MESSAGE_UNDELIVERED || (is_script && verdict != MESSAGE_DONE)))
        spank_results_fail_job(call->job);
}

static int set_number(spank_t spank, const char *name, int number)
{
    AUTO_FREE char *value = text_format("%d", number);

    return number >= 0 && spank_setenv(spank, name, value, 1) == ESPANK_SUCCESS ? 0 : -1;
}

int spank_results_serve(spank_t spank, struct call *call)
{
    char request[128] = "";
    int fds[] = {-1, -1};

    if (spank_getenv(spank, REQUEST_VARIABLE, request, sizeof request) != ESPANK_SUCCESS)
        return 0;
    if (text_equal(request, "deliver")) {
        int status = ask(call, "deliver", request, NULL) == MESSAGE_DONE ? 0 : UNDELIVERED_STATUS;

        return set_number(spank, STATUS_VARIABLE, status) < 0 ? -1 : 1;
    }
    /* The copies outlive the exec. */
    if (ask(call, "held", request, fds) < 0 || set_number(spank, DATA_VARIABLE, dup(fds[0])) < 0 ||
        set_number(spank, STATUS_VARIABLE, dup(fds[1])) < 0)
        return -1;
    return 1;
}

/* Returns whether the job is still completing. Sets `status` once it is not. */
static bool is_completing(uint32_t job, uint32_t *status)
{
    job_info_msg_t *answer = NULL;
    bool completing = false;

    if (slurm_load_job(&answer, JOB_TO_LOAD(job), SHOW_ALL) != SLURM_SUCCESS)
        return false;
    for (uint32_t i = 0; i < answer->record_count; i++) {
        completing |= (answer->job_array[i].job_state & JOB_COMPLETING) != 0;
        if (answer->job_array[i].exit_code == W_EXITCODE(UNDELIVERED_STATUS, 0))
            *status = UNDELIVERED_STATUS;
    }
    slurm_free_job_info_msg(answer);
    return completing;
}

void spank_results_await(uint32_t job, bool are_delivered_already)
{
    int64_t deadline = clock_now() + COMPLETION_PATIENCE;
    uint32_t status = 0;

    for (useconds_t pause = 20000;
         is_completing(job, &status) && !are_delivered_already && clock_now() < deadline;
         pause = MIN(pause + pause / 2, 5000000))
        usleep(pause);
    if (status != UNDELIVERED_STATUS)
        return;
    slurm_error("job %u has exit code %d, as after a failed stage-out; `jobcell fetch %u held-%u` "
                "gets what is held",
                job, UNDELIVERED_STATUS, job, job);
    /* We are among the handlers of exit, whose status cannot be changed in any other way. */
    fflush(NULL);
    _exit(UNDELIVERED_STATUS);
}
