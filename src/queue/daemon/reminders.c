#include "queue/daemon/reminders.h"

#include "base/clock.h"
#include "base/memory.h"
#include "queue/daemon/launch.h"
#include "queue/daemon/mail.h"
#include "queue/daemon/runs.h"
#include "queue/store/jobs.h"

#include <sys/param.h>

/* The clock_now at which it will have run for so long. */
static int64_t time_after(const struct run *run, int64_t length)
{
    if (!run->job.time_limit || run->job.suspended || run->job.state != RUNNING)
        return NEVER;
    return run->began + run->job.suspended_for + length;
}

static int64_t warning_time(const struct run *run)
{
    if (run->warning_lead == NO_WARNING || run->job.warned)
        return NEVER;
    if (run->job.preempted && run->job.state == REQUEUING)
        return 0;
    /* A second at least, for the job to set its handler. */
    return time_after(run, MAX(run->job.time_limit - run->warning_lead, SECOND));
}

static void warn(const struct daemon *daemon, struct run *run)
{
    AUTO_JOB struct job job = {0};
    AUTO_SPEC struct spec spec = {0};

    run->job.warned = true;
    if (!jobs_read(run->job.id, &job))
        return;
    job.warned = true;
    jobs_update(&job);
    if (launch_read_spec(daemon, job.id, &spec) == 0)
        runs_signal(daemon, job.id, spec.warns_script ? TO_SCRIPT : TO_STEPS,
                    (int)spec.warning_signal);
}

static void send_mail(struct run *run, enum mail_type type)
{
    AUTO_JOB struct job job = {0};

    run->job.mailed |= type;
    if (jobs_read(run->job.id, &job)) {
        mail_tell(&job, type);
        jobs_update(&job);
    }
}

int64_t reminders_attend(const struct daemon *daemon, struct run *run)
{
    static const struct {
        enum mail_type type;
        int64_t percent;
    } mails[] = {{MAIL_TIME_LIMIT_50, 50}, {MAIL_TIME_LIMIT_80, 80}, {MAIL_TIME_LIMIT_90, 90}};

    if (clock_now() >= warning_time(run))
        warn(daemon, run);

    int64_t next = warning_time(run);

    for (size_t i = 0; i < LENGTH(mails); i++) {
        int64_t due = time_after(run, run->job.time_limit * mails[i].percent / 100);

        if (!(run->job.mail & ~run->job.mailed & mails[i].type))
            continue;
        if (clock_now() >= due)
            send_mail(run, mails[i].type);
        else
            next = MIN(next, due);
    }
    return next;
}
