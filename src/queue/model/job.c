#include "queue/model/job.h"

#include "base/memory.h"

#include <sys/param.h>

/* A job that has several shows the first. */
static const struct {
    enum wait_reason reason;
    const char *name;
    const char *words;
} reason_names[] = {
    {WAIT_ADMINISTRATOR, "JobHeldAdmin", "the administrator has held it"},
    {WAIT_HELD, "JobHeldUser", "it is held"},
    {WAIT_DOOMED, "DependencyNeverSatisfied", "a job that it depends on did not end as it must"},
    {WAIT_DEPENDENCY, "Dependency", "it depends on other jobs"},
    {WAIT_THROTTLE, "JobArrayTaskLimit", "its array may run no more tasks at once"},
    {WAIT_BEGIN, "BeginTime", "it asked to begin later"},
    {WAIT_CLIENT, "WaitingForClient", "its terminal has not connected"},
    {WAIT_TOO_LARGE, "BadConstraints", "it needs more than the machine has at present"},
    {WAIT_RETRY, "Resources", "it could not start, and is tried again"},
    {WAIT_ADMISSION, "None", "it is being stored"},
};

void job_free(struct job *job)
{
    free_pointer(&job->boot);
    free_pointer(&job->cores);
    free_pointer(&job->devices);
    free_pointer(&job->gpu_paths);
    free_pointer(&job->gpu_type);
    free_pointer(&job->note);
}

static void forget_run(struct job *job)
{
    job->warned = false;
    job->charged = 0;
    job->preempted = 0;
    job->suspended_for = 0;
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
    job_resume(job, now);
    if (next == RUNNING) {
        job->started = now;
        free_pointer(&job->note);
    } else if (state_is_final(next)) {
        /* A run may have ended while no daemon was there to see it. */
        job->ended = job->charged ? job->charged : now;
        if (next != CANCELLED)
            job->cancelled_by = NO_USER;
    } else if (next == PENDING) {
        job->restarts += event != EVENT_FALSE_START;
        if (event != EVENT_FALSE_START)
            job->mailed = 0;
        forget_run(job);
    }
    return true;
}

void job_suspend(struct job *job, int64_t now)
{
    if (!job->suspended)
        job->suspended = now;
}

void job_resume(struct job *job, int64_t now)
{
    job->suspended_for = job_time_suspended(job, now);
    job->suspended = 0;
}

struct amounts job_holding(const struct job *job)
{
    struct amounts holding = job->share;

    if (job->suspended)
        holding.of[CPUS] = 0;
    return holding;
}

int64_t job_time_suspended(const struct job *job, int64_t now)
{
    return job->suspended_for + (job->suspended ? MAX(now - job->suspended, 0) : 0);
}

bool job_is_ready(const struct job *job)
{
    return job->state == PENDING && !job->wait_reasons;
}

bool job_wants_place(const struct job *job)
{
    return state_is_active(job->state) ||
           (job->state == PENDING && !(job->wait_reasons & WAITS_OF_ITS_OWN));
}

int64_t job_exit_status(const struct job *job)
{
    return job->state == COMPLETED ? 0 : MAX(job->outcome.exit_code, 1);
}

const char *job_shown_state(const struct job *job)
{
    if (state_is_active(job->state) && (job->state != RUNNING || job->note))
        return "COMPLETING";
    return job->suspended ? "SUSPENDED" : state_name(job->state);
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

const char *job_wait_in_words(const struct job *job)
{
    for (size_t i = 0; i < LENGTH(reason_names); i++)
        if (job->wait_reasons & reason_names[i].reason)
            return reason_names[i].words;
    return NULL;
}
