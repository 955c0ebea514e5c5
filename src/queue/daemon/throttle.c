#include "queue/daemon/throttle.h"

#include "queue/store/backlog.h"
#include "queue/store/jobs.h"
#include "queue/store/progress.h"

static void take_place(struct job *job, struct progress *progress)
{
    if (progress->free_places <= 0) {
        job->wait_reasons |= WAIT_THROTTLE;
        return;
    }
    progress->free_places--;
    progress_update(progress);
}

static void pass_place_on(struct progress *progress)
{
    AUTO_JOB struct job next = {0};

    if (progress->free_places >= 0 &&
        jobs_read(jobs_first_throttled(progress->jobs.submission), &next)) {
        next.wait_reasons &= ~(unsigned)WAIT_THROTTLE;
        jobs_update(&next);
    } else {
        progress->free_places++;
        progress_update(progress);
    }
}

void throttle_mind(struct job *job, bool wanted_place)
{
    if (job->task == NO_TASK || job_wants_place(job) == wanted_place)
        return;

    struct progress progress = progress_read(job->submission);

    if (progress.free_places == NO_THROTTLE)
        return;
    if (!wanted_place)
        take_place(job, &progress);
    else if (job->wait_reasons & WAIT_THROTTLE)
        job->wait_reasons &= ~(unsigned)WAIT_THROTTLE;
    else
        pass_place_on(&progress);
}

void throttle_set(const struct submission *submission)
{
    struct progress progress = progress_read(submission->id);
    int64_t places = submission->throttle ? submission->throttle : submission->size;

    progress.free_places = places - jobs_count_placed(submission->id);
    progress_update(&progress);
    backlog_add(progress.free_places < 0 ? WORK_TAKE_PLACES : WORK_GIVE_PLACES, progress.jobs, 0,
                NULL);
}

void throttle_even_out(struct job *job)
{
    struct progress progress = progress_read(job->submission);
    bool has_place = !(job->wait_reasons & WAIT_THROTTLE);

    if (job->state != PENDING || !job_wants_place(job) ||
        (has_place ? progress.free_places >= 0 : progress.free_places <= 0))
        return;
    progress.free_places += has_place ? 1 : -1;
    job->wait_reasons ^= WAIT_THROTTLE;
    progress_update(&progress);
    jobs_update(job);
}
