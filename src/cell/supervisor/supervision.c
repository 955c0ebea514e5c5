#include "cell/supervisor/supervision.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "cell/accounting/account.h"
#include "cell/fault.h"
#include "cell/life.h"
#include "cell/results/hold.h"
#include "cell/timing.h"
#include "linux/signals.h"
#include "record/record.h"

#include <errno.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

void supervision_wake_other(const struct supervision *supervision)
{
    send(supervision->line, "", 1, MSG_DONTWAIT | MSG_NOSIGNAL);
}

bool supervision_listen(struct supervision *supervision)
{
    char bytes[256];
    ssize_t got = recv(supervision->line, bytes, sizeof bytes, MSG_DONTWAIT);

    if (got == 0 || (got < 0 && errno != EAGAIN && errno != EINTR)) {
        close_fd(&supervision->line);
        supervision->duty.fds[1] = -1;
    }
    return supervision->line >= 0;
}

void supervision_deliver_signals(struct supervision *supervision)
{
    struct shared_run *shared = supervision->shared;

    for (; shared->signals_delivered != shared->signals_added; shared->signals_delivered++) {
        int number = shared->signals[shared->signals_delivered % LENGTH(shared->signals)];

        if (shared->phase == PHASE_RUNNING && !shared->job.ended) {
            process_signal(shared->job.pid, -1, number);
        } else if (signal_is_fatal(number)) {
            shared->interrupt = number;
            supervision->duty.interrupted = true;
        }
    }
}

void supervision_let_go_of_pipes(const struct supervision *supervision)
{
    step_let_go_of_pipes(supervision->cell->hooks.of[HOOK_USER_EPILOG].command);
}

static enum cell_ending wait_for_job(struct supervision *supervision)
{
    struct shared_run *shared = supervision->shared;

    while (shared->phase == PHASE_RUNNING && !shared->job.ended && !supervision->duty.interrupted) {
        int64_t deadline = timing_deadline(supervision->cell, shared->started);

        if (deadline != shared->deadline) {
            shared->deadline = deadline;
            supervision_wake_other(supervision);
        }
        if (clock_now() >= shared->deadline)
            return ENDING_TIMEOUT;
        supervision->duty.pulse = supervision->job_is_estranged;
        event_wait(-1, 0, shared->deadline);
    }
    return supervision->duty.interrupted && !shared->job.ended ? ENDING_CANCELLED : ENDING_NONE;
}

static void judge(struct supervision *supervision, bool all_gone)
{
    struct shared_run *shared = supervision->shared;
    struct report *report = &shared->report;
    const struct child *job = shared->started ? &shared->job : NULL;

    /* It leaves its cgroup a moment before it can be reaped. */
    if (job && all_gone)
        event_wait_child(job, clock_now() + SECOND);
    children_collect();
    if (job && step_arrival(&supervision->job) == STEP_REFUSED)
        job = NULL;
    if (!job && shared->interrupt)
        report->exit_code = 128 + shared->interrupt;
    report_judge(report, supervision->cell, NULL, job);
    if (job && all_gone && (supervision->cell->cgroups.measured || report->exit_code != 0))
        report_scratch(report, supervision->cell);
    if (account_close(supervision->cell, report) && report->exit_code != EXIT_CANNOT_RUN &&
        report->exit_code != EXIT_NOT_FOUND)
        account_print_summary(supervision->cell);
    shared->judged = true;
    if (supervision->cell->staging.outs.count)
        supervision_wake_other(supervision);
}

static int end_cell(struct supervision *supervision, enum cell_ending ending,
                    struct teardown *teardown)
{
    struct shared_run *shared = supervision->shared;
    struct cell *cell = supervision->cell;
    int64_t closed = clock_now();
    bool job_was_over = shared->job.ended;

    cell_close(cell, ending);
    /* Only `destroy` can have the lock, after it has given up on both supervisors. */
    int result = cell_claim(cell, clock_now() + cell_teardown_patience(cell));
    bool claimed = result == 0;

    if (claimed)
        result = cell_kill_all(cell);

    struct error cause = *error_current();

    if (!shared->judged) {
        if (shared->started)
            shared->report.wall = (job_was_over ? closed : clock_now()) - shared->started;
        judge(supervision, result == 0);
    }
    *error_current() = cause;
    if (!claimed)
        return -1;
    if (shared->report.exit_code == 0)
        hold_disarm(cell);
    else if (cell->staging.outs.count)
        hold_note_failure(cell);
    /* Reading a gauge is a step, and may have left a process. */
    teardown->has_killed_all = result == 0 && !cell->cgroups.has_aside;
    return result < 0 ? cell_mark_stuck(cell) : cell_teardown(cell, teardown);
}

void supervision_fail(const struct supervision *supervision)
{
    supervision->shared->failure = *error_current();
    report_failure(&supervision->shared->report, supervision->cell);
}

static void judge_false_start(const struct supervision *supervision)
{
    struct shared_run *shared = supervision->shared;
    struct report *report = &shared->report;

    if (!supervision->can_wait || shared->started || shared->interrupt ||
        supervision->cell->life.ending != ENDING_NONE)
        return;
    *error_current() = shared->failure;
    if (!*error_text())
        error_set(EINTR, "its keeper died or hung");
    report->fault = fault_for_report(supervision->config, supervision->cell->scratch.shortfall);
    if (report->fault)
        snprintf(report->error, sizeof report->error, "%s", error_text());
}

/* Only the keeper does: if the call hangs after all, the front ends the job without it. */
static void announce(const struct supervision *supervision, enum cell_ending ending)
{
    struct cell *cell = supervision->cell;

    if (!supervision->announce_ending || !supervision->is_keeper || !supervision->shared->started)
        return;
    /* Whoever has closed the cell may have ended the job before we heard of it. */
    if (record_refresh(cell) == 0 && cell->life.ending != ENDING_NONE)
        ending = cell->life.ending;
    if (ending != ENDING_NONE)
        supervision->announce_ending(cell, ending);
}

void supervision_conclude(struct supervision *supervision)
{
    struct shared_run *shared = supervision->shared;
    enum cell_ending ending = wait_for_job(supervision);
    struct teardown teardown = {.may_hand_over = true, .defers_history = supervision->is_keeper};

    shared->phase = PHASE_ENDING;
    supervision->duty.pulse = true;
    supervision->duty.interrupted = false;
    supervision_wake_other(supervision);
    announce(supervision, ending);

    int result = end_cell(supervision, ending, &teardown);

    if (result < 0)
        cell_log_stuck(supervision->cell);
    report_teardown(&shared->report, supervision->cell, &teardown, result);
    record_unlock(supervision->cell);
    judge_false_start(supervision);
    report_write(supervision->report_fd, supervision->cell, &shared->report);
    shared->phase = PHASE_DONE;
}
