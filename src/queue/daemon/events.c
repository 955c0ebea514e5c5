#include "queue/daemon/events.h"

#include "base/clock.h"
#include "base/text.h"
#include "queue/store/jobs.h"
#include "queue/store/needs.h"
#include "queue/store/submissions.h"

#include <inttypes.h>

void events_set_waiting(int64_t id, enum wait_reason reason, bool waits)
{
    AUTO_JOB struct job job = {0};

    if (!jobs_read(id, &job) || state_is_final(job.state))
        return;
    if (waits)
        job.wait_reasons |= reason;
    else
        job.wait_reasons &= ~(unsigned)reason;
    jobs_update(&job);
}

/* An array's throttle is so many places. A task has one from when it stops waiting for it until it
 * ends, so one that is requeued after its end needs a place again. */
static void mind_throttle(struct job *job, enum state before)
{
    AUTO_SUBMISSION struct submission array = {0};

    if (job->task == NO_TASK || state_is_final(before) == state_is_final(job->state) ||
        !submissions_read(job->submission, &array) || !array.throttle)
        return;
    if (state_is_final(before)) {
        job->wait_reasons &= ~(unsigned)WAIT_THROTTLE;
        if (jobs_count_unfinished(array.id, array.throttle) == array.throttle)
            job->wait_reasons |= WAIT_THROTTLE;
    } else if (!(job->wait_reasons & WAIT_THROTTLE)) {
        events_set_waiting(jobs_first_throttled(array.id), WAIT_THROTTLE, false);
    }
}

/* Adds the jobs that are to be cancelled for it to `doomed`. */
static void give_up_waiting(int64_t id, struct ids *doomed)
{
    AUTO_SUBMISSION struct submission submission = {0};

    needs_drop_all_of(id);
    jobs_change_wait_reasons(id, WAIT_DEPENDENCY, WAIT_DOOMED);
    if (!submissions_read(id, &submission) || !submission.cancel_if_doomed)
        return;
    for (int64_t job = id; job <= submission_jobs(&submission).last; job++)
        ids_add(doomed, job);
}

static void settle(const struct ids *needs, struct ids *doomed)
{
    for (size_t i = 0; i < needs->count; i++) {
        struct need need = {0};
        struct id_range target = {0};

        if (!needs_read(needs->items[i], &need))
            continue;
        jobs_resolve(need.dependency.target, &target);

        enum verdict verdict = dependency_judge(need.dependency.kind, jobs_headway(target));

        if (verdict == NEVER_MET) {
            give_up_waiting(need.submission, doomed);
        } else if (verdict == MET) {
            needs_drop(needs->items[i]);
            if (!needs_any_of(need.submission))
                jobs_change_wait_reasons(need.submission, WAIT_DEPENDENCY, 0);
        }
    }
}

static void advance(struct job *job, enum event event, struct ids *doomed)
{
    enum state before = job->state;

    if (!job_advance(job, event, clock_calendar()))
        return;
    mind_throttle(job, before);
    jobs_update(job);

    AUTO_IDS struct ids needs = needs_list_on(job);

    settle(&needs, doomed);
}

/* The list grows on the way, so that a long chain needs no recursion. */
static void cancel_doomed(struct ids *doomed)
{
    for (size_t i = 0; i < doomed->count; i++) {
        AUTO_JOB struct job job = {0};

        if (!jobs_read(doomed->items[i], &job) || job.state != PENDING)
            continue;
        text_replace(&job.note, text_copy("a job that it depends on did not end as it must"));
        advance(&job, EVENT_CANCEL, doomed);
    }
}

void events_apply(struct job *job, enum event event)
{
    AUTO_IDS struct ids doomed = {0};

    advance(job, event, &doomed);
    cancel_doomed(&doomed);
}

enum state events_apply_to(int64_t id, enum event event)
{
    AUTO_JOB struct job job = {0};

    if (jobs_read(id, &job))
        events_apply(&job, event);
    return job.state;
}

enum state events_cancel(int64_t id, int64_t uid)
{
    AUTO_JOB struct job job = {0};

    if (jobs_read(id, &job)) {
        job.cancelled_by = uid;
        events_apply(&job, EVENT_CANCEL);
    }
    return job.state;
}

static int refuse_target(struct target target)
{
    if (target.task == NO_TASK)
        return fail("there is no job %" PRId64 " to depend on", target.id);
    return fail("there is no job %" PRId64 "_%" PRId64 " to depend on", target.id, target.task);
}

int events_add_dependencies(int64_t submission, const struct dependencies *list)
{
    AUTO_IDS struct ids needs = {0};
    AUTO_IDS struct ids doomed = {0};

    for (size_t i = 0; i < list->count; i++) {
        struct target target = list->items[i].target;

        if (target.id >= submission || !jobs_resolve(target, &(struct id_range){0}))
            return refuse_target(target);
        ids_add(&needs, needs_insert(&(struct need){submission, list->items[i]}));
    }
    settle(&needs, &doomed);
    cancel_doomed(&doomed);
    return 0;
}
