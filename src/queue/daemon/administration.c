#include "queue/daemon/administration.h"

#include "base/clock.h"
#include "base/items.h"
#include "base/memory.h"
#include "queue/daemon/admission.h"
#include "queue/daemon/changes.h"
#include "queue/daemon/charges.h"
#include "queue/daemon/picture.h"
#include "queue/policy/downtime.h"
#include "queue/store/jobs.h"
#include "queue/store/marks.h"

#include <sys/param.h>

void administration_drain(struct daemon *daemon, const struct strings *request)
{
    const char *reason = items_text(request, "reason", NULL);

    marks_write_pause(reason);
    if (!reason)
        trouble_dismiss(daemon);
}

static int cancel_downtime(const char *planned, const char *name)
{
    if (!planned)
        return fail("no downtime is planned");
    if (name && !text_equal(name, planned))
        return fail("the downtime is called '%.80s'", planned);
    marks_write_downtime((struct downtime){0}, NULL);
    return 0;
}

static char *label_of(int64_t id)
{
    AUTO_JOB struct job job = {0};

    if (jobs_read(id, &job) && job.task != NO_TASK)
        return target_format((struct target){job.submission, job.task});
    return target_format((struct target){id, NO_TASK});
}

static void name_job(int64_t id, struct strings *answer)
{
    AUTO_FREE char *label = label_of(id);

    items_add_number(answer, "id", id);
    items_add(answer, "label", label);
}

int administration_downtime(struct daemon *daemon, const struct strings *request,
                            struct strings *answer)
{
    int64_t now = clock_calendar();
    AUTO_FREE char *planned = NULL;
    const struct downtime old = marks_read_downtime(now, &planned);
    int64_t start = items_number(request, "start", now);
    int64_t length = items_number(request, "length", 0);

    if (items_number(request, "cancel", false))
        return cancel_downtime(planned, items_text(request, "name", NULL));
    if (planned && !items_number(request, "replace", false))
        return fail("a downtime is planned already, for %s; `jobcell downtime --replace` moves it",
                    clock_format(old.start).text);
    if (start < 0 || start > now + FARTHEST_TIME || length < 0 || length > FARTHEST_TIME)
        return fail("the downtime is more than a hundred years away, or as long");

    const struct downtime downtime = {start, latest_end(start, length)};
    AUTO_SNAPSHOT struct snapshot snapshot = picture_of_runs(daemon);

    if (downtime.end <= now)
        return fail("that downtime is over already");
    marks_write_downtime(downtime, items_text(request, "name", "downtime"));
    EACH_BOOKING (booking, &snapshot)
        if (booking->end > start)
            name_job(booking->id, answer);
    return 0;
}

static void warn_of_downtime(const struct job *job, int64_t now, struct strings *answer)
{
    const struct downtime downtime = marks_read_downtime(now, NULL);
    AUTO_FREE char *label = label_of(job->id);

    if (!downtime_allows(downtime, now, latest_end(job->started + job->suspended_for, job->span)))
        strings_add(
            answer,
            text_format("warning=job %s may run in the downtime from %s, and will not be ended",
                        label, clock_format(downtime.start).text));
}

static int suspend_or_resume(struct daemon *daemon, struct job *job, bool resumes,
                             struct strings *answer)
{
    int64_t now = clock_calendar();

    if (!resumes && changes_check_timing(daemon, job->id) < 0)
        return -1;
    /* What it holds is about to change. */
    charges_settle(daemon, job, now);
    if (resumes) {
        job_resume(job, now);
        warn_of_downtime(job, now, answer);
    } else {
        job_suspend(job, now);
    }
    jobs_update(job);
    daemon->runs_are_stale = true;
    return 0;
}

int administration_suspend(struct daemon *daemon, const struct parts *parts,
                           const struct strings *request, struct strings *answer)
{
    bool resumes = items_number(request, "resume", false);
    bool any_runs = false;

    EACH_RUN (run, daemon) {
        AUTO_JOB struct job job = {0};

        if (!parts_contain(parts, run->job.id) || !jobs_read(run->job.id, &job) ||
            job.state != RUNNING)
            continue;
        if (suspend_or_resume(daemon, &job, resumes, answer) < 0)
            return -1;
        any_runs = true;
    }
    return any_runs ? 0 : fail("job %.40s is not running", items_text(request, "job", ""));
}
