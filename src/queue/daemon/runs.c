#include "queue/daemon/runs.h"

#include "base/clock.h"
#include "base/memory.h"
#include "cell/life.h"
#include "job/farewell.h"
#include "job/start.h"
#include "queue/daemon/conclusion.h"
#include "queue/daemon/launch.h"
#include "queue/daemon/run_file.h"
#include "queue/daemon/steps.h"
#include "queue/policy/snapshot.h"
#include "queue/store/jobs.h"
#include "record/record.h"
#include "record/store.h"
#include "resource/members/members.h"

#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

/* For what nothing announces: a stuck cell that clears, or a job that does not obey. */
#define POLL_INTERVAL (SECOND / 2)

void runs_free(struct daemon *daemon)
{
    for (size_t i = 0; i < daemon->run_count; i++) {
        free(daemon->runs[i].cores);
        free(daemon->runs[i].devices);
    }
    free_pointer(&daemon->runs);
    daemon->run_count = 0;
}

int64_t runs_warning_time(const struct spec *spec, int64_t age)
{
    int64_t limit = spec->request.limits.time;

    /* A second at least, for the job to set its handler. */
    return spec->warning_signal && limit
               ? clock_now() - age + MAX(limit - spec->warning_lead, SECOND)
               : NEVER;
}

struct run *runs_add(struct daemon *daemon, const struct job *job)
{
    daemon->runs = memory_grow(daemon->runs, daemon->run_count, sizeof(struct run));
    daemon->runs[daemon->run_count] = (struct run){
        .id = job->id,
        .uid = job->uid,
        .share = job->share,
        .end = latest_end(job->started, job->span),
        .cores = text_copy_or_null(job->cores),
        .devices = text_copy_or_null(job->devices),
        .must_end = job->state != RUNNING,
        .warn_at = NEVER,
    };
    return &daemon->runs[daemon->run_count++];
}

void runs_load(struct daemon *daemon)
{
    AUTO_IDS struct ids ids = jobs_list_active();

    runs_free(daemon);
    for (size_t i = 0; i < ids.count; i++) {
        AUTO_JOB struct job job = {0};
        AUTO_SPEC struct spec spec = {0};

        if (!jobs_read(ids.items[i], &job))
            continue;

        struct run *run = runs_add(daemon, &job);

        if (!job.warned && launch_read_spec(daemon, job.id, &spec) == 0)
            run->warn_at = runs_warning_time(&spec, clock_calendar() - job.started);
    }
    runs_check_supervisors(daemon);
}

struct run *runs_find(struct daemon *daemon, int64_t id)
{
    for (size_t i = 0; i < daemon->run_count; i++)
        if (daemon->runs[i].id == id && !daemon->runs[i].is_over)
            return &daemon->runs[i];
    return NULL;
}

void runs_check_supervisors(struct daemon *daemon)
{
    for (size_t i = 0; i < daemon->run_count; i++)
        daemon->runs[i].unsupervised |= !run_file_is_locked(daemon, daemon->runs[i].id);
    daemon->has_news = true;
}

struct cell *runs_open_cell(const struct daemon *daemon, int64_t id)
{
    AUTO_FREE char *name = text_format("%" PRId64, id);
    struct cell *cell = NULL;

    if (store_open(daemon->config, name, &cell) == 0 && !job_was_started_in(cell))
        cell_free(&cell);
    return cell;
}

void runs_signal(const struct daemon *daemon, int64_t id, enum audience audience, int number)
{
    AUTO_CELL struct cell *cell = runs_open_cell(daemon, id);

    if (!cell || cell->state != CELL_LIVE)
        return;
    /* A job that has no book may have the sruns of an older jobcell. */
    if (audience == TO_STEPS && steps_signal(daemon, id, NULL, number) >= 0)
        return;
    /* The front passes on every signal but the two that would act on itself. */
    if (audience == TO_SCRIPT && number != SIGKILL && number != SIGSTOP)
        process_ref_signal(run_file_front(daemon, id), number);
    else
        members_signal(cell, audience == TO_STEPS ? "srun" : NULL, number);
}

bool runs_push_to_end(const struct daemon *daemon, int64_t id)
{
    AUTO_CELL struct cell *cell = runs_open_cell(daemon, id);
    bool has_begun = cell && cell->state != CELL_STARTING && cell->account.started;

    if (!cell || cell->state == CELL_STARTING) {
        process_ref_signal(run_file_front(daemon, id), SIGTERM);
    } else if (cell->state == CELL_LIVE) {
        AUTO_JOB struct job job = {0};

        if (jobs_read(id, &job) && job.state == REQUEUING)
            farewell_note_requeue(cell);
        /* In this order, or the keeper might close it too, and the job would get TERM twice. */
        cell_close(cell, ENDING_CANCELLED);
        process_ref_signal(cell->life.keeper, SIGTERM);
    } else if (cell->life.kill_at && clock_now() > cell->life.kill_at && !record_is_claimed(cell)) {
        members_signal(cell, NULL, SIGKILL);
    }
    return has_begun;
}

static void warn(const struct daemon *daemon, struct run *run)
{
    AUTO_JOB struct job job = {0};
    AUTO_SPEC struct spec spec = {0};

    run->warn_at = NEVER;
    if (!jobs_read(run->id, &job))
        return;
    job.warned = true;
    jobs_update(&job);
    if (launch_read_spec(daemon, run->id, &spec) == 0)
        runs_signal(daemon, run->id, spec.warns_script ? TO_SCRIPT : TO_STEPS,
                    (int)spec.warning_signal);
}

static void hear_who_must_end(struct daemon *daemon)
{
    EACH_RUN (run, daemon) {
        AUTO_JOB struct job job = {0};

        if (jobs_read(run->id, &job))
            run->must_end = job.state != RUNNING;
    }
    daemon->runs_are_stale = false;
}

/* Returns when to look again. */
static int64_t attend(struct daemon *daemon, struct run *run)
{
    if (run->unsupervised) {
        conclude_run(daemon, run);
    } else if (run->must_end && clock_now() >= run->push_at) {
        run->push_at = clock_now() + POLL_INTERVAL;
        runs_push_to_end(daemon, run->id);
    } else if (clock_now() >= run->warn_at) {
        warn(daemon, run);
    }
    if (run->is_over)
        return NEVER;
    return run->unsupervised || run->must_end ? clock_now() + POLL_INTERVAL : run->warn_at;
}

int64_t runs_attend(struct daemon *daemon)
{
    int64_t next = NEVER;

    if (daemon->runs_are_stale)
        hear_who_must_end(daemon);
    EACH_RUN (run, daemon) {
        int64_t due = attend(daemon, run);

        next = MIN(next, due);
    }
    return next;
}

void runs_drop_ended(struct daemon *daemon)
{
    for (size_t i = daemon->run_count; i-- > 0;) {
        struct run *run = &daemon->runs[i];

        if (!run->is_over)
            continue;

        AUTO_FREE char *path = run_file_path(daemon, run->id);

        steps_drop_book(daemon, run->id);
        unlink(path);
        free(run->cores);
        free(run->devices);
        *run = daemon->runs[--daemon->run_count];
    }
}
