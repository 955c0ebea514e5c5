#include "queue/daemon/work.h"

#include "base/clock.h"
#include "queue/daemon/amendments.h"
#include "queue/daemon/dependencies.h"
#include "queue/daemon/events.h"
#include "queue/daemon/throttle.h"
#include "queue/store/alarms.h"
#include "queue/store/backlog.h"
#include "queue/store/database.h"
#include "queue/store/jobs.h"
#include "queue/store/progress.h"
#include "queue/store/submissions.h"

#include <sys/param.h>

/* About 10 ms. With a clock instead, how much of a small request's effect shows in the next answer
 * would depend on the machine's load. */
#define STATEMENTS_PER_SLICE 2000

/* The submission's last job is there from the start, as the pattern: see admission.c. */
static void admit(const struct piece *piece)
{
    AUTO_JOB struct job job = {0};

    if (!jobs_read(progress_read(piece->range.submission).jobs.last, &job))
        return;
    if (job.id == piece->range.last)
        jobs_delete(job.id);
    for (job.id = piece->range.first; job.id <= piece->range.last; job.id++) {
        if (piece->tasks.count)
            job.task = piece->tasks.indexes[job.id - piece->range.first];
        job.wait_reasons = (unsigned)piece->argument;
        throttle_mind(&job, false);
        jobs_insert(&job);
    }
    if (piece->argument & WAIT_DEPENDENCY)
        dependencies_add_to_tasks(piece);
}

static void cancel(struct daemon *daemon, int64_t id, int64_t uid)
{
    if (state_is_active(events_cancel(id, uid)))
        daemon->runs_are_stale = true;
}

static void requeue(struct daemon *daemon, int64_t id)
{
    if (state_is_active(events_apply_to(id, EVENT_REQUEUE)))
        daemon->runs_are_stale = true;
    /* It may have ended in this very transaction. */
    EACH_RUN (run, daemon)
        run->is_requeued |= run->is_over && run->job.id == id;
}

static void drop_reasons(int64_t id, unsigned reasons)
{
    AUTO_JOB struct job job = {0};

    if (jobs_read(id, &job))
        events_change_waiting(&job, reasons, 0);
}

static void hold(int64_t id, int64_t uid, bool holds)
{
    AUTO_JOB struct job job = {0};

    if (!jobs_read(id, &job) || state_is_final(job.state))
        return;

    unsigned reason = uid == job.uid ? WAIT_HELD : WAIT_ADMINISTRATOR;

    events_change_waiting(&job, reason | WAIT_HELD, holds ? reason : 0);
}

static void reconsider(const struct piece *piece)
{
    AUTO_IDS struct ids ids = jobs_list_set_aside(piece->range.first, PIECE_SIZE);

    for (size_t i = 0; i < ids.count; i++)
        drop_reasons(ids.items[i], (unsigned)piece->argument);
    if (ids.count == PIECE_SIZE)
        backlog_add_whole(WORK_RECONSIDER, (struct id_range){.first = ids.items[ids.count - 1] + 1},
                          piece->argument);
}

static void change_job(struct daemon *daemon, const struct piece *piece, int64_t id)
{
    if (piece->work == WORK_CANCEL)
        cancel(daemon, id, piece->argument);
    else if (piece->work == WORK_REQUEUE)
        requeue(daemon, id);
    else if (piece->work == WORK_BEGIN)
        drop_reasons(id, WAIT_BEGIN);
    else
        hold(id, piece->argument, piece->work == WORK_HOLD);
}

static void do_piece(struct daemon *daemon, const struct piece *piece)
{
    const struct id_range range = piece->range;

    if (piece->work >= WORK_SET_TIME) {
        amendments_apply(daemon, piece);
        return;
    }
    switch (piece->work) {
    case WORK_ADMIT:
        admit(piece);
        break;
    case WORK_JUDGE:
        dependencies_judge(range);
        break;
    case WORK_FORGET:
        submissions_forget(range);
        break;
    case WORK_SETTLE:
        dependencies_settle(range);
        break;
    case WORK_REVIEW:
        dependencies_review(range, piece->argument);
        break;
    case WORK_RECONSIDER:
        reconsider(piece);
        break;
    default:
        for (int64_t i = 0; i <= range.last - range.first; i++)
            change_job(daemon, piece,
                       work_goes_backwards(piece->work) ? range.last - i : range.first + i);
    }
}

/* Returns whether there was one. */
static bool do_next_piece(struct daemon *daemon, int64_t submission)
{
    struct piece piece = {0};

    if (!backlog_take(submission, &piece))
        return false;
    do_piece(daemon, &piece);
    array_free(&piece.tasks);
    return true;
}

static int64_t end_of_slice(void)
{
    return database_statement_count() + STATEMENTS_PER_SLICE;
}

bool work_for(struct daemon *daemon, int64_t submission)
{
    for (int64_t end = end_of_slice(); database_statement_count() < end;)
        if (!do_next_piece(daemon, submission))
            return false;
    return backlog_has(submission);
}

static void ring(struct alarm alarm)
{
    alarms_drop(alarm);
    if (alarm.need)
        backlog_add(WORK_SETTLE, (struct id_range){alarm.submission, alarm.need, alarm.need}, 0,
                    NULL);
    else
        backlog_add(WORK_BEGIN, progress_read(alarm.submission).jobs, 0, NULL);
}

/* The calendar may be set meanwhile, so this looks again every minute. */
static int64_t next_alarm(void)
{
    struct alarm alarm = {0};

    if (!alarms_read_next(&alarm))
        return NEVER;
    return clock_now() + MIN(alarm.time - clock_calendar(), MINUTE);
}

/* Returns whether anybody had work. */
static bool take_turn(struct daemon *daemon)
{
    int64_t next = backlog_next_submission(daemon->next_to_work_for);

    if (next < 0)
        next = backlog_next_submission(0);
    daemon->next_to_work_for = next + 1;
    return next >= 0 && do_next_piece(daemon, next);
}

int64_t work_in_turns(struct daemon *daemon)
{
    for (int64_t end = end_of_slice(); database_statement_count() < end;) {
        struct alarm alarm = {0};
        bool rings = alarms_read_next(&alarm) && alarm.time <= clock_calendar();

        if (rings)
            ring(alarm);
        if (!take_turn(daemon) && !rings)
            return next_alarm();
    }
    return clock_now();
}

bool work_is_done(void)
{
    return backlog_next_submission(0) < 0;
}

void work_reconsider(unsigned reasons)
{
    AUTO_IDS struct ids any = jobs_list_set_aside(0, 1);

    if (any.count)
        backlog_add_whole(WORK_RECONSIDER, (struct id_range){0}, reasons);
}

bool work_forget(int64_t before)
{
    for (int64_t end = end_of_slice(); database_statement_count() < end;) {
        int64_t submission = progress_find_ended(before);

        if (!submission)
            return false;
        backlog_add(WORK_FORGET, progress_read(submission).jobs, 0, NULL);
        progress_drop(submission);
    }
    return true;
}
