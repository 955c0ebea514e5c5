#include "plugins/spank_results.h"

#include "base/clock.h"
#include "base/items.h"
#include "base/memory.h"
#include "plugins/node.h"
#include "plugins/outcome.h"
#include "slurm/protocol.h"

#include <fcntl.h>
#include <slurm/slurm.h>
#include <stdio.h>
#include <sys/param.h>
#include <unistd.h>

/* For a job that Slurm shows as completing. A node gives up on a copy that stalls long before. */
#define COMPLETION_PATIENCE DAY

/* Of this slurmstepd's one step. */
static uint32_t tasks_ended;
static bool a_task_failed;

static bool is_step(spank_t spank, uint32_t wanted)
{
    uint32_t step = 0;

    return spank_get_item(spank, S_JOB_STEPID, &step) == ESPANK_SUCCESS && step == wanted;
}

bool spank_results_is_script(spank_t spank)
{
    return is_step(spank, SLURM_BATCH_SCRIPT);
}

bool spank_results_is_extern(spank_t spank)
{
    return is_step(spank, SLURM_EXTERN_CONT);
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

/* Once a job is being ended, Slurm drains the node if a slurmstepd stays for UnkillableStepTimeout.
 * The teardown has no such limit, and makes the copy again. */
static bool may_go_on_copying(uint32_t job)
{
    static int64_t asked;

    if (clock_now() < asked + node_conf()->unkillable_timeout * SECOND / 4)
        return true;
    asked = clock_now();
    return outcome_of(job).is_running;
}

static int ask(const struct call *call, const char *verb, const char *request, int *fds)
{
    AUTO_STRINGS struct strings variables = strings_copy(&call->variables);
    struct call asking = *call;

    items_add(&variables, REQUEST_VARIABLE, request);
    items_add(&variables, FAILED_VARIABLE, a_task_failed ? "1" : NULL);
    asking.verb = verb;
    asking.variables = variables;
    asking.speaks_to_user = true;
    return helper_ask(&asking, fds);
}

/* A job that has failed by itself keeps its own exit code. */
static void fail_job(uint32_t job)
{
    if (!a_task_failed)
        outcome_set_undelivered(job);
}

/* Returns the verdict; or if the job is being ended, 0. */
static int deliver(struct call *call, const char *moment, bool has_stage_out)
{
    call->is_still_wanted = may_go_on_copying;
    call->is_optional = !has_stage_out;

    int verdict = ask(call, "deliver", moment, NULL);

    if (verdict < 0 && error_code() == ECANCELED)
        return 0;
    if (verdict < 0 && has_stage_out)
        slurm_error("jobcell: cell %u: its stage-out is tried again as it ends; see `jobcell held`",
                    call->job);
    return verdict;
}

void spank_results_deliver_after_step(struct call *call)
{
    /* Only the helper knows whether the job is over. */
    if (deliver(call, "step", true) == MESSAGE_UNDELIVERED)
        fail_job(call->job);
}

void spank_results_deliver_after_script(struct call *call, const struct script *script)
{
    AUTO_STRINGS struct strings variables = {0};

    items_add(&variables, OTHER_PARTS_VARIABLE, script->has_other_parts ? "1" : NULL);
    items_add(&variables, IF_ANY_VARIABLE, script->has_stage_out ? NULL : "1");
    call->variables = variables;

    int verdict = deliver(call, "script", script->has_stage_out);

    if (verdict == MESSAGE_UNDELIVERED ||
        (script->has_stage_out && verdict && verdict != MESSAGE_DONE))
        fail_job(call->job);
}

static int status_of_delivery(const struct call *call, const char *request)
{
    int verdict = ask(call, "deliver", request, NULL);

    if (verdict < 0 && text_equal(request, REQUEST_DELIVER_IF_ANY))
        return ASK_AGAIN_STATUS;
    return verdict == MESSAGE_DONE ? 0 : UNDELIVERED_STATUS;
}

static int set_number(spank_t spank, const char *name, int number)
{
    AUTO_FREE char *value = text_format("%d", number);

    return number >= 0 && spank_setenv(spank, name, value, 1) == ESPANK_SUCCESS ? 0 : -1;
}

int spank_results_serve(spank_t spank, struct call *call)
{
    char request[128] = "";
    int fds[MOST_FDS] = {-1, -1, -1};

    if (spank_getenv(spank, REQUEST_VARIABLE, request, sizeof request) != ESPANK_SUCCESS)
        return 0;
    if (text_after(request, REQUEST_DELIVER))
        return set_number(spank, STATUS_VARIABLE, status_of_delivery(call, request)) < 0 ? -1 : 1;
    /* The copies outlive the exec. */
    if (ask(call, "held", request, fds) < 0 || set_number(spank, DATA_VARIABLE, dup(fds[0])) < 0 ||
        set_number(spank, STATUS_VARIABLE, dup(fds[1])) < 0)
        return -1;
    return 1;
}

void spank_results_await(uint32_t job, bool are_delivered_already)
{
    int64_t deadline = clock_now() + COMPLETION_PATIENCE;
    struct outcome outcome = outcome_of(job);

    for (useconds_t pause = 20000;
         outcome.is_completing && !are_delivered_already && clock_now() < deadline;
         pause = MIN(pause + pause / 2, 5000000)) {
        usleep(pause);
        outcome = outcome_of(job);
    }
    if (!outcome.is_undelivered)
        return;
    if (!are_delivered_already)
        slurm_error(
            "job %u has exit code %d, as after a failed stage-out; `jobcell fetch %u held-%u` "
            "gets what is held",
            job, UNDELIVERED_STATUS, job, job);
    /* We are among the handlers of exit, whose status cannot be changed in any other way. */
    fflush(NULL);
    _exit(UNDELIVERED_STATUS);
}
