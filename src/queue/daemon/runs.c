#include "queue/daemon/runs.h"

#include "base/clock.h"
#include "base/memory.h"
#include "cell/life.h"
#include "cell/timing.h"
#include "job/farewell.h"
#include "job/start.h"
#include "queue/daemon/conclusion.h"
#include "queue/daemon/launch.h"
#include "queue/daemon/reminders.h"
#include "queue/daemon/run_file.h"
#include "queue/daemon/steps.h"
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
    EACH_RUN (run, daemon)
        job_free(&run->job);
    free_pointer(&daemon->runs);
    daemon->run_count = 0;
}

void runs_note_spec(struct run *run, const struct spec *spec)
{
    run->warning_lead = spec->warning_signal ? spec->warning_lead : NO_WARNING;
}

struct run *runs_add(struct daemon *daemon, struct job *job)
{
    daemon->runs = memory_grow(daemon->runs, daemon->run_count, sizeof(struct run));
    daemon->runs[daemon->run_count] = (struct run){
        .job = *job,
        .began = clock_now() - (clock_calendar() - job->started),
        .warning_lead = NO_WARNING,
        .is_in_step = true,
    };
    *job = (struct job){0};
    return &daemon->runs[daemon->run_count++];
}

/* An older release let the cell choose. */
static void learn_gpus_from_cell(const struct daemon *daemon, struct job *job)
{
    AUTO_CELL struct cell *cell =
        job->share.of[GPUS] && !job->gpu_paths ? runs_open_cell(daemon, job->id) : NULL;

    if (cell && cell->slots.gpus) {
        job->gpu_paths = text_copy(cell->slots.gpus);
        jobs_update(job);
    }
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
        learn_gpus_from_cell(daemon, &job);

        struct run *run = runs_add(daemon, &job);

        run->is_in_step = false;
        if (launch_read_spec(daemon, run->job.id, &spec) == 0)
            runs_note_spec(run, &spec);
    }
    runs_check_supervisors(daemon);
}

struct run *runs_find(struct daemon *daemon, int64_t id)
{
    for (size_t i = 0; i < daemon->run_count; i++)
        if (daemon->runs[i].job.id == id && !daemon->runs[i].is_over)
            return &daemon->runs[i];
    return NULL;
}

void runs_check_supervisors(struct daemon *daemon)
{
    for (size_t i = 0; i < daemon->run_count; i++)
        daemon->runs[i].unsupervised |= !run_file_is_locked(daemon, daemon->runs[i].job.id);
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

static void note_canceller(struct cell *cell, int64_t uid)
{
    AUTO_USER struct user user = {0};

    if (uid != NO_USER && user_of_uid(uid, &user) == 0)
        farewell_note_canceller(cell, user.name);
}

static void explain_ending(const struct daemon *daemon, int64_t id, struct cell *cell)
{
    AUTO_JOB struct job job = {0};

    if (!jobs_read(id, &job))
        return;
    if (job.state == CANCELLING)
        note_canceller(cell, job.cancelled_by);
    else if (job.preempted)
        farewell_note_preemption(cell);
    else if (job.state == REQUEUING)
        farewell_note_requeue(cell);
    /* For a job that has asked for no other warning, the TERM is that. */
    if (job.state == REQUEUING && job.preempted && !job.warned) {
        cell->life.grace = daemon->config->preemption_grace;
        record_note(cell, &cell->life.grace);
    }
}

bool runs_push_to_end(const struct daemon *daemon, int64_t id)
{
    AUTO_CELL struct cell *cell = runs_open_cell(daemon, id);
    bool has_begun = cell && cell->state != CELL_STARTING && cell->account.started;

    if (!cell || cell->state == CELL_STARTING) {
        process_ref_signal(run_file_front(daemon, id), SIGTERM);
    } else if (cell->state == CELL_LIVE) {
        explain_ending(daemon, id, cell);
        /* In this order, or the keeper might close it too, and the job would get TERM twice. */
        cell_close(cell, ENDING_CANCELLED);
        process_ref_signal(cell->life.keeper, SIGTERM);
    } else if (cell->life.kill_at && clock_now() > cell->life.kill_at && !record_is_claimed(cell)) {
        members_signal(cell, NULL, SIGKILL);
    }
    return has_begun;
}

static void refresh(struct run *run)
{
    struct job job = {0};

    if (!jobs_read(run->job.id, &job))
        return;
    run->is_in_step &= job.time_limit == run->job.time_limit &&
                       job.suspended == run->job.suspended &&
                       job.suspended_for == run->job.suspended_for;
    job_free(&run->job);
    run->job = job;
}

static void refresh_all(struct daemon *daemon)
{
    EACH_RUN (run, daemon)
        if (!run->is_over)
            refresh(run);
    daemon->runs_are_stale = false;
}

static void bring_cell_in_step(const struct daemon *daemon, struct run *run)
{
    const struct job *job = &run->job;
    AUTO_CELL struct cell *cell = runs_open_cell(daemon, job->id);

    if (!cell || cell->state == CELL_STARTING)
        return;
    run->is_in_step =
        cell->state != CELL_LIVE || !job_follows_timing(cell) ||
        timing_set(cell, (struct timing){job->time_limit, job->suspended, job->suspended_for}) == 0;
    /* It may have taken over from the keeper. */
    if (cell->state == CELL_LIVE && job_follows_timing(cell) && !cell->life.keeper.pid)
        process_ref_signal(run_file_front(daemon, job->id), SIGCHLD);
}

/* A preempted job that has asked for a signal has until then to act on it. */
static int64_t end_of_respite(const struct daemon *daemon, const struct run *run)
{
    const struct job *job = &run->job;

    if (job->state != REQUEUING || !job->preempted || run->warning_lead == NO_WARNING)
        return 0;
    return clock_now() + job->preempted - clock_calendar() +
           MIN(run->warning_lead, daemon->config->preemption_grace);
}

/* Returns when to look again. */
static int64_t attend(struct daemon *daemon, struct run *run)
{
    if (run->unsupervised) {
        conclude_run(daemon, run);
        return run->is_over ? NEVER : clock_now() + POLL_INTERVAL;
    }
    if (!run->is_in_step)
        bring_cell_in_step(daemon, run);

    int64_t next_reminder = reminders_attend(daemon, run);

    if (run->job.state != RUNNING &&
        clock_now() >= MAX(run->push_at, end_of_respite(daemon, run))) {
        run->push_at = clock_now() + POLL_INTERVAL;
        runs_push_to_end(daemon, run->job.id);
    }
    return run->job.state != RUNNING || !run->is_in_step ? clock_now() + POLL_INTERVAL
                                                         : next_reminder;
}

int64_t runs_attend(struct daemon *daemon)
{
    int64_t next = NEVER;

    if (daemon->runs_are_stale)
        refresh_all(daemon);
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

        AUTO_FREE char *path = run_file_path(daemon, run->job.id);

        steps_drop_book(daemon, run->job.id);
        unlink(path);
        job_free(&run->job);
        *run = daemon->runs[--daemon->run_count];
    }
}
