#include "queue/daemon/events.h"

#include "base/clock.h"
#include "queue/daemon/mail.h"
#include "queue/daemon/throttle.h"
#include "queue/store/alarms.h"
#include "queue/store/backlog.h"
#include "queue/store/jobs.h"
#include "queue/store/needs.h"
#include "queue/store/progress.h"

void events_change_waiting(struct job *job, unsigned dropped, unsigned added)
{
    bool wanted_place = job_wants_place(job);
    unsigned reasons = (job->wait_reasons & ~dropped) | added;

    if (reasons == job->wait_reasons)
        return;
    job->wait_reasons = reasons;
    throttle_mind(job, wanted_place);
    jobs_update(job);
}

void events_set_waiting(int64_t id, enum wait_reason reason, bool waits)
{
    AUTO_JOB struct job job = {0};

    if (jobs_read(id, &job) && !state_is_final(job.state))
        events_change_waiting(&job, reason, waits ? reason : 0);
}

static bool is_awaited(struct id_range target)
{
    AUTO_IDS struct ids needs = needs_list_on(target, 0, 1);

    return needs.count;
}

static void tell_dependents(struct id_range target)
{
    if (is_awaited(target))
        backlog_add_whole(WORK_REVIEW, target, 0);
}

/* Notes when a submission's last job ends, and when one comes back after that. */
static struct progress note_progress(const struct job *job)
{
    struct progress progress = progress_read(job->submission);
    bool has_ended = state_is_final(job->state) && !jobs_any_unfinished(progress.jobs);

    if (has_ended != (progress.ended != 0)) {
        progress.ended = has_ended ? job->ended : 0;
        progress_update(&progress);
        alarms_set_dormant(job->submission, has_ended);
    }
    return progress;
}

/* Those who wait for a whole array hear of its last start and of its last end, and of no other. */
static void spread_news(const struct job *job, enum state before, struct progress progress)
{
    const struct id_range all = progress.jobs;

    tell_dependents((struct id_range){job->submission, job->id, job->id});
    if (all.last > all.first &&
        (progress.ended || (before == PENDING && is_awaited(all) && !jobs_any_pending(all))))
        tell_dependents(all);
    /* A job that is back from its end may be a singleton whose turn came meanwhile. */
    if (progress.ended || state_is_final(before) ||
        (state_is_active(before) && !state_is_active(job->state))) {
        int64_t next = progress_oldest_namesake(job->submission);

        if (next)
            tell_dependents(needs_singleton_target(next));
    }
}

void events_apply(struct job *job, enum event event)
{
    enum state before = job->state;
    bool wanted_place = job_wants_place(job);

    /* While the job still says how long it ran. */
    if (job->mail && before != PENDING && state_after(before, event) == PENDING &&
        event != EVENT_FALSE_START)
        mail_tell(job, MAIL_REQUEUE);
    if (!job_advance(job, event, clock_calendar()))
        return;
    if (job->mail && job->state == RUNNING)
        mail_tell_start(job);
    throttle_mind(job, wanted_place);
    jobs_update(job);

    const struct progress progress = note_progress(job);

    spread_news(job, before, progress);
    if (job->mail && state_is_final(job->state))
        mail_tell_end(job, progress.ended);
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
