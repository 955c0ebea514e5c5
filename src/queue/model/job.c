#include "queue/model/job.h"

#include "base/memory.h"

#include <sys/param.h>

/* A job that has several shows the first. */
static const struct {
    enum wait_reason reason;
    const char *name;
} reason_names[] = {
    {WAIT_HELD, "JobHeldUser"},         {WAIT_DOOMED, "DependencyNeverSatisfied"},
    {WAIT_DEPENDENCY, "Dependency"},    {WAIT_THROTTLE, "JobArrayTaskLimit"},
    {WAIT_BEGIN, "BeginTime"},          {WAIT_CLIENT, "WaitingForClient"},
    {WAIT_TOO_LARGE, "BadConstraints"}, {WAIT_RETRY, "Resources"},
    {WAIT_ADMISSION, "None"},
};

void job_free(struct job *job)
{
    free_pointer(&job->boot);
    free_pointer(&job->cores);
    free_pointer(&job->devices);
    free_pointer(&job->note);
}

static void forget_run(struct job *job)
{
    job->warned = false;
    job->started = 0;
    job->ended = 0;
    job->outcome = NO_OUTCOME;
    job->cancelled_by = NO_USER;
    free_pointer(&job->note);
}

bool job_advance(struct job *job, enum event event, int64_t now)
{
    enum state next = state_after(job->state, event);

    if (next == job->state)
        return false;
    job->state = next;
    if (next == RUNNING) {
        job->started = now;
        free_pointer(&job->note);
    } else if (state_is_final(next)) {
        job->ended = now;
        if (next != CANCELLED)
            job->cancelled_by = NO_USER;
    } else if (next == PENDING) {
        job->restarts += event != EVENT_FALSE_START;
        forget_run(job);
    }
    return true;
}

bool job_is_ready(const struct job *job)
{
    return job->state == PENDING && !job->wait_reasons;
}

bool job_wants_place(const struct job *job)
{
    const unsigned own = WAIT_HELD | WAIT_DEPENDENCY | WAIT_DOOMED | WAIT_BEGIN | WAIT_ADMISSION;

    return state_is_active(job->state) || (job->state == PENDING && !(job->wait_reasons & own));
}

int64_t job_exit_status(const struct job *job)
{
    return job->state == COMPLETED ? 0 : MAX(job->outcome.exit_code, 1);
}

const char *job_shown_state(const struct job *job)
{
    if (state_is_active(job->state) && (job->state != RUNNING || job->note))
        return "COMPLETING";
    return state_name(job->state);
}

const char *job_shown_reason(const struct job *job, const char *otherwise)
{
    if (state_is_active(job->state) && job->note)
        return "Cleaning";
    if (job->state != PENDING)
        return NULL;
    for (size_t i = 0; i < LENGTH(reason_names); i++)
        if (job->wait_reasons & reason_names[i].reason)
            return reason_names[i].name;
    return otherwise;
}
