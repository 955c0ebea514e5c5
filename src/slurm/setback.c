#include "slurm/setback.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "cell/fault.h"
#include "linux/event.h"
#include "slurm/drain.h"
#include "slurm/standing.h"
#include "slurm/stepd.h"

#include <errno.h>
#include <sys/param.h>

/* Slurm keeps a requeued job waiting for two minutes, so a short wait here is the better deal. */
#define SHORT_WAIT MINUTE
/* For a job that has been at work on its other nodes, which a requeue would undo. */
#define LONG_WAIT (30 * MINUTE)
/* After this its own time limit runs, and ends the wait. */
#define MOST_MADE_UP HOUR
#define LONGEST_PAUSE (5 * SECOND)

struct setback {
    const struct slurm_job *job;
    int64_t began;
    bool may_wait;
    enum fault worst;
    struct standing standing;
    bool has_work_elsewhere; /* as it stood when the wait began */
    int64_t made_up;         /* the time that it has been given back */
    bool is_told;
};

/* When in doubt: yes. */
static bool script_may_have_begun(const struct setback *setback, const char *node)
{
    AUTO_STEPDS struct stepds stepds = {0};

    if (!setback->standing.script_is_here ||
        stepds_find_of_job(node, setback->job->id, &stepds) < 0)
        return true;
    for (size_t i = 0; i < stepds.count; i++) {
        const struct stepd *stepd = &stepds.items[i];

        /* A batch step that calls us is waiting to start its script. */
        if (stepd->kind != STEP_EXTERN &&
            (stepd->kind != STEP_BATCH || stepd->process.pid != setback->job->stepd))
            return true;
    }
    return false;
}

static bool should_requeue(const struct setback *setback, enum fault fault, const char *node)
{
    const struct standing *standing = &setback->standing;
    int64_t waited = clock_now() - setback->began;

    if (!standing->is_batch)
        return false;
    /* --no-requeue means that a script must not run twice. */
    if (!standing->may_requeue)
        return waited >= SHORT_WAIT && !script_may_have_begun(setback, node);
    if (setback->has_work_elsewhere)
        return waited >= LONG_WAIT;
    /* Its tasks on other nodes would have to wait too. */
    return fault == FAULT_NODES || standing->spans_nodes || waited >= SHORT_WAIT;
}

static void tell_user(struct setback *setback, const struct config *config, const char *what,
                      const char *reason)
{
    const struct controller controller = controller_of(config);
    AUTO_FREE char *text = text_format("jobcell: %s node %s: %.200s", what, config->node, reason);

    log_line("cell %s: %s this node: %s", setback->job->id, what, reason);
    if (setback->is_told)
        return;
    setback->is_told = true;
    fault_count(config, setback->worst);
    standing_tell_user(&controller, &setback->standing, text);
}

/* Returns 0 if the job is to wait. Without an answer from the controller, it is. */
static int consult_controller(struct setback *setback, const struct config *config,
                              enum fault fault)
{
    const struct controller controller = controller_of(config);
    const struct error cause = *error_current();

    if (standing_ask(&controller, setback->job->id, &setback->standing) < 0)
        return 0;
    if (!setback->standing.is_running)
        return fail("%s", cause.text);
    if (!setback->is_told)
        setback->has_work_elsewhere =
            !setback->standing.is_young && !setback->standing.script_is_here;
    if (should_requeue(setback, fault, config->node)) {
        if (standing_requeue(&controller, &setback->standing) == 0) {
            tell_user(setback, config, "requeued by", cause.text);
            return fail("the job is requeued, since this node cannot start it: %s", cause.text);
        }
        log_line("cell %s: cannot requeue it: %s", setback->job->id, error_text());
    }
    if (!setback->may_wait)
        return 0;
    if (!setback->is_told)
        tell_user(setback, config, "delayed by", cause.text);
    if (setback->made_up < MOST_MADE_UP &&
        clock_now() - setback->began >= setback->made_up + MINUTE / 2) {
        standing_extend(&controller, &setback->standing);
        setback->made_up += MINUTE;
    }
    return 0;
}

static void note_fault(struct setback *setback, const struct config *config, enum fault fault)
{
    if (fault == FAULT_NODES && setback->worst != FAULT_NODES)
        drain_for_fault(config, setback->job->id);
    setback->worst = MAX(setback->worst, fault);
}

static int wait_for_node(struct attempt *attempt, struct setback *setback)
{
    for (int64_t pause = 0;; pause = MIN(MAX(pause + pause / 2, SECOND / 4), LONGEST_PAUSE)) {
        enum fault fault = fault_judge(attempt->config, attempt->shortfall);
        const struct error cause = *error_current();

        if (fault == FAULT_USERS)
            return -1;
        /* What passes may have passed already, or have made way. */
        if (pause || fault == FAULT_NODES) {
            note_fault(setback, attempt->config, fault);
            if (consult_controller(setback, attempt->config, fault) < 0)
                return -1;
            if (!setback->may_wait)
                return fail_with(ETIME, "%s", cause.text);
        }
        event_wait_readable(-1, clock_now() + pause);
        if (event_interrupted())
            return fail("%s", cause.text);
        if (attempt->make(attempt) == 0)
            return 0;
    }
}

int setback_see_through(struct attempt *attempt)
{
    struct setback setback = {attempt->job, clock_now(), !attempt->is_in_prolog};

    return attempt->make(attempt) == 0 ? 0 : wait_for_node(attempt, &setback);
}
