/* The keeper owns the cell. It has a session of its own, so the terminal cannot stop or kill
 * it. If the front dies, it ends the job and cleans up. */
#include "cell/supervisor/supervision.h"

#include "base/clock.h"
#include "base/log.h"
#include "cell/life.h"
#include "linux/fds.h"
#include "linux/signals.h"
#include "record/history.h"
#include "record/record.h"

#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <unistd.h>

struct keeper {
    struct supervision *supervision;
    pid_t front;
    int stop_signal;
    unsigned stops;
};

static void continue_front(const struct keeper *keeper)
{
    if (getppid() == keeper->front)
        kill(keeper->front, SIGCONT);
}

/* While it prepares, the keeper is still in the caller's process group and hears the terminal. */
static void read_own_signals(struct supervision *supervision)
{
    struct signalfd_siginfo info;

    while (read(supervision->duty.fds[0], &info, sizeof info) == sizeof info) {
        int number = (int)info.ssi_signo;

        /* Whoever destroys the cell closes it first. A machine that shuts down does not. */
        if (number == SIGTERM && record_refresh(supervision->cell) == 0 &&
            supervision->cell->life.ending == ENDING_NONE)
            supervision->shared->report.shut_down = true;
        if (supervision->shared->phase == PHASE_PREPARING && signal_is_fatal(number)) {
            supervision->shared->interrupt = number;
            supervision->duty.interrupted = true;
        } else if (supervision->shared->phase == PHASE_RUNNING && number == SIGTERM) {
            supervision->duty.interrupted = true;
        }
    }
}

static void attend(void *context)
{
    struct keeper *keeper = context;
    struct supervision *supervision = keeper->supervision;
    const struct child *job = &supervision->shared->job;

    supervision->shared->pulse++;
    read_own_signals(supervision);
    if (supervision->line >= 0 && !supervision_listen(supervision)) {
        log_set_unattended();
        supervision->duty.interrupted = supervision->shared->phase < PHASE_ENDING;
    }
    supervision_deliver_signals(supervision);
    if (job->stops != keeper->stops)
        supervision_wake_other(supervision);
    else if (keeper->stop_signal && !job->stop_signal)
        continue_front(keeper);
    keeper->stops = job->stops;
    keeper->stop_signal = job->stop_signal;
}

static int start_job(struct keeper *keeper)
{
    struct supervision *supervision = keeper->supervision;
    struct shared_run *shared = supervision->shared;
    struct cell *cell = supervision->cell;

    if (prctl(PR_SET_CHILD_SUBREAPER, 1) < 0)
        return fail_errno("cannot become a subreaper");
    cell->life.we_are_subreaper = true;
    if (process_ref_of(getpid(), &cell->life.keeper) < 0 ||
        record_note(cell, &cell->life.keeper) < 0 || cell_build(cell) < 0)
        return -1;
    if (step_spawn(cell, &supervision->job) < 0)
        return -1;
    /* Only now: the job had to be born in the caller's session. A group whose only parent is in
     * another session would be deaf to Ctrl-Z. */
    if (step_has_own_group(cell, &supervision->job))
        setpgid(0, 0);
    else
        setsid();
    attend(keeper);
    if (supervision->duty.interrupted)
        return 0;
    shared->started = clock_now();
    if (cell->limits.time)
        shared->deadline = shared->started + cell->limits.time;
    shared->phase = PHASE_RUNNING;
    log_trace("cell %s: the job is process %d", cell->id, shared->job.pid);
    step_release(&supervision->job);
    supervision_wake_other(supervision);
    return 0;
}

/* An errand would slow every launch. If this blocks, the front leaves without us, and we hold
 * nothing of the caller's. */
static void write_history(const struct cell *cell)
{
    fds_close_except(NULL, 0);
    fds_silence(STDIN_FILENO, STDERR_FILENO);
    if (chdir("/") == 0)
        history_write(cell);
}

void keeper_main(struct supervision *supervision, int signal_fd)
{
    struct keeper keeper = {.supervision = supervision, .front = getppid()};

    supervision->is_keeper = true;
    supervision->duty = (struct duty){
        .fds = {signal_fd, supervision->line}, .pulse = true, .attend = attend, .context = &keeper};
    event_set_duty(&supervision->duty);
    if (start_job(&keeper) < 0)
        supervision_fail(supervision);
    if (supervision->shared->phase != PHASE_RUNNING)
        step_abort(&supervision->job);
    supervision_let_go_of_pipes(supervision);
    supervision_conclude(supervision);
    continue_front(&keeper);
    if (supervision->cell->account.released)
        write_history(supervision->cell);
    _exit(0);
}
