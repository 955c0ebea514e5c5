#include "queue/daemon/amendments.h"

#include "queue/daemon/events.h"
#include "queue/daemon/throttle.h"
#include "queue/model/mail_type.h"
#include "queue/policy/span.h"
#include "queue/store/jobs.h"
#include "queue/store/submissions.h"

#include <sys/param.h>

static int64_t span_with_limit(const struct daemon *daemon, int64_t submission, int64_t limit)
{
    AUTO_SPEC struct spec spec = {0};

    if (submissions_read_spec(submission, &spec) < 0)
        return 0;
    spec.request.limits.time = limit;
    return span_of(&spec.request, daemon->config);
}

/* A job that has been given longer is warned again. */
static void set_time(struct daemon *daemon, struct job *job, int64_t limit, int64_t span)
{
    if (!limit || limit > job->time_limit) {
        job->warned = false;
        job->mailed &= ~(unsigned)(MAIL_TIME_LIMIT_50 | MAIL_TIME_LIMIT_80 | MAIL_TIME_LIMIT_90);
    }
    job->time_limit = limit;
    job->span = span;
    jobs_update_request(job);
    if (job->state != PENDING) {
        jobs_update(job);
        daemon->runs_are_stale = true;
    }
}

static void resize(struct job *job, enum supply_kind kind, int64_t amount)
{
    job->share.of[kind] = amount;
    job->is_resized = true;
    events_change_waiting(job, WAIT_TOO_LARGE, 0);
}

static void amend_waiting(struct job *job, enum work work, int64_t value)
{
    switch (work) {
    case WORK_SET_CPUS:
        resize(job, CPUS, value);
        break;
    case WORK_SET_MEMORY:
        resize(job, MEMORY, value);
        break;
    case WORK_SET_GPUS:
        resize(job, GPUS, value);
        break;
    case WORK_SET_NICE:
        job->nice = value;
        break;
    case WORK_SET_FRONT:
        job->front = value;
        break;
    case WORK_SET_PREEMPTIBLE:
        job->is_preemptible = value;
        break;
    case WORK_ADD_WAITS:
        events_change_waiting(job, 0, (unsigned)value);
        return;
    case WORK_DROP_WAITS:
        events_change_waiting(job, (unsigned)value, 0);
        return;
    default:
        throttle_even_out(job);
        return;
    }
    jobs_update_request(job);
}

static int64_t new_limit(const struct daemon *daemon, const struct piece *piece, int64_t old)
{
    int64_t most = piece->work == WORK_ADD_TIME ? daemon->config->max_time : 0;
    int64_t sum = old + piece->argument;

    if (piece->work == WORK_SET_TIME)
        return piece->argument;
    if (!old || sum <= 0)
        return old;
    return most ? MIN(sum, MAX(most, old)) : sum;
}

static void amend_times(struct daemon *daemon, const struct piece *piece)
{
    int64_t limit = -1;
    int64_t span = 0;

    for (int64_t id = piece->range.first; id <= piece->range.last; id++) {
        AUTO_JOB struct job job = {0};

        if (!jobs_read(id, &job) || state_is_final(job.state))
            continue;
        if (new_limit(daemon, piece, job.time_limit) != limit) {
            limit = new_limit(daemon, piece, job.time_limit);
            span = span_with_limit(daemon, job.submission, limit);
        }
        set_time(daemon, &job, limit, span);
    }
}

void amendments_apply(struct daemon *daemon, const struct piece *piece)
{
    const struct id_range range = piece->range;

    if (piece->work == WORK_SET_TIME || piece->work == WORK_ADD_TIME ||
        piece->work == WORK_GRANT_TIME) {
        amend_times(daemon, piece);
        return;
    }
    for (int64_t i = 0; i <= range.last - range.first; i++) {
        AUTO_JOB struct job job = {0};

        /* One that has ended may be requeued, and must not wait for what is gone. */
        if (jobs_read(work_goes_backwards(piece->work) ? range.last - i : range.first + i, &job) &&
            (job.state == PENDING || piece->work == WORK_DROP_WAITS))
            amend_waiting(&job, piece->work, piece->argument);
    }
}
