/* The front stands in for the job towards the caller, and watches the keeper. If the keeper dies
 * or stops answering, the front takes over, and the job runs on to its true exit status. */
#include "cell/supervisor/front.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "cell/eviction.h"
#include "cell/fault.h"
#include "cell/supervisor/relay.h"
#include "cell/supervisor/supervision.h"
#include "cell/sweep.h"
#include "linux/shared.h"
#include "linux/terminal.h"
#include "record/record.h"
#include "resource/scratch/scratch.h"

#include <poll.h>
#include <signal.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

/* How long the keeper may be silent when it has work to do. Its pulse is once a second. */
#define PATIENCE (3 * SECOND)
/* For a keeper that is only slow. */
#define LONG_PATIENCE MINUTE
/* For one that is in the kernel, where it may hang or only be waiting for a lock. */
#define KERNEL_PATIENCE (10 * SECOND)
/* Without pidfds, nothing tells us that the keeper's child has ended. */
#define JOB_POLL_INTERVAL (2 * SECOND)

struct front {
    struct supervision supervision;
    struct relay relay;
    struct child keeper;
    int job_pidfd;
    bool saw_job;
    bool in_charge;
};

static void collect_signals(struct front *front)
{
    struct shared_run *shared = front->supervision.shared;
    pid_t job = shared->phase == PHASE_RUNNING ? shared->job.pid : 0;

    for (int number = 0; (number = relay_next_signal(&front->relay, job));) {
        if (shared->signals_added - shared->signals_delivered == LENGTH(shared->signals))
            continue;
        shared->signals[shared->signals_added % LENGTH(shared->signals)] = number;
        shared->signals_added++;
        supervision_wake_other(&front->supervision);
    }
}

/* The exit status of a zombie that is not our child can still be read in /proc. */
static bool job_has_exited(const struct child *job, int *exit_status)
{
    struct process_status status = {0};
    bool gone = process_status(job->pid, &status) < 0 && error_code() == ENOENT;

    *exit_status = gone ? SIGKILL : status.exit_status;
    return gone || status.exited;
}

static void attend(void *context)
{
    struct front *front = context;
    struct supervision *supervision = &front->supervision;
    struct child *job = &supervision->shared->job;
    int status = 0;

    if (supervision->line >= 0)
        supervision_listen(supervision);
    collect_signals(front);
    if (front->in_charge)
        supervision_deliver_signals(supervision);
    if (supervision->job_is_estranged && !job->ended && job_has_exited(job, &status)) {
        job->status = status;
        job->ended = true;
    }
    if (supervision->shared->phase == PHASE_RUNNING)
        relay_mirror_stop(&front->relay, job);
    /* So that Ctrl-C reaches a stage-out. */
    if (supervision->shared->judged && front->relay.alone)
        terminal_reclaim();
}

static bool keeper_has_work(struct front *front, bool pidfd_ready)
{
    const struct shared_run *shared = front->supervision.shared;
    int status = 0;

    if (shared->phase != PHASE_RUNNING || shared->job.ended || pidfd_ready ||
        shared->signals_added != shared->signals_delivered || clock_now() >= shared->deadline)
        return true;
    return front->job_pidfd < 0 && job_has_exited(&shared->job, &status);
}

/* It may be waiting for a CPU on a crowded node. And while it prepares, a takeover
 * costs the job, and the base folder may be a slow server. */
static int64_t patience_with_keeper(const struct front *front)
{
    struct process_status status = {0};

    if (front->keeper.stop_signal)
        return PATIENCE;
    process_status(front->keeper.pid, &status);
    if (front->supervision.shared->phase == PHASE_PREPARING || status.state == 'R')
        return LONG_PATIENCE;
    return status.state == 'D' ? KERNEL_PATIENCE : PATIENCE;
}

/* Returns when the keeper has ended, or has been silent for too long. */
static void watch_keeper(struct front *front, const struct config *config, struct child *sweeper)
{
    const struct shared_run *shared = front->supervision.shared;
    unsigned pulse = shared->pulse;
    int64_t silent_since = clock_now();
    bool job_exited = false;

    while (!front->keeper.ended) {
        if (!front->saw_job && shared->phase >= PHASE_RUNNING) {
            front->saw_job = true;
            front->job_pidfd = process_open(shared->job.pid);
            sweep_start_if_due(config, sweeper);
        }

        /* All that it has left to do is the history. */
        if (shared->phase == PHASE_DONE) {
            event_wait_child(&front->keeper, clock_now() + SECOND);
            return;
        }

        bool busy = keeper_has_work(front, job_exited);
        int64_t deadline = silent_since + PATIENCE;

        if (busy && clock_now() >= deadline) {
            bool slow = clock_now() < silent_since + patience_with_keeper(front);
            if (!slow && shared->pulse == pulse)
                return;
            deadline = clock_now() + SECOND;
        }
        if (!busy)
            deadline = MIN(shared->deadline,
                           front->job_pidfd < 0 ? clock_now() + JOB_POLL_INTERVAL : NEVER);
        job_exited |= event_wait(job_exited ? -1 : front->job_pidfd, POLLIN, deadline);
        if (!busy || shared->pulse != pulse) {
            pulse = shared->pulse;
            silent_since = clock_now();
        }
    }
}

static void take_over(struct front *front)
{
    struct supervision *supervision = &front->supervision;
    struct shared_run *shared = supervision->shared;
    struct cell *cell = supervision->cell;

    if (!front->keeper.ended)
        kill(front->keeper.pid, SIGKILL);
    log_line("cell %s: the keeper %s; taking over", cell->id,
             front->keeper.ended ? "died" : "does not answer");
    supervision->job_is_estranged =
        !event_wait_child(&front->keeper, clock_now() + SECOND) && shared->started;
    front->in_charge = true;
    supervision_deliver_signals(supervision);
    record_refresh(cell);
    cell->life.keeper = (struct process_ref){0};
    record_note(cell, &cell->life.keeper);
    if (shared->phase == PHASE_RUNNING)
        scratch_lock(cell);
    supervision_conclude(supervision);
}

static int start_keeper(struct front *front)
{
    struct supervision *supervision = &front->supervision;
    int ends[2];

    /* Children that we were born with, as from `exec jobcell ... > >(tee log)`, are no job's. */
    supervision->cell->life.we_are_subreaper = !children_exist();
    if (prctl(PR_SET_CHILD_SUBREAPER, 1) < 0 ||
        socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return fail_errno("cannot prepare a keeper");
    supervision->job.may_take_terminal = front->relay.alone;
    front->keeper.pid = child_fork();
    bool is_keeper = front->keeper.pid == 0;

    supervision->line = ends[is_keeper];
    close(ends[!is_keeper]);
    if (is_keeper)
        keeper_main(supervision, front->relay.signal_fd);
    if (front->keeper.pid < 0)
        return -1;
    child_watch(&front->keeper);
    /* The job becomes our child when the keeper dies, and may be reaped in the same breath. */
    child_watch(&supervision->shared->job);
    front->relay.ignored_sender = front->keeper.pid;
    supervision->duty = (struct duty){
        .fds = {front->relay.signal_fd, supervision->line}, .attend = attend, .context = front};
    event_set_duty(&supervision->duty);
    supervision_let_go_of_pipes(supervision);
    return 0;
}

static void supervise(struct front *front, const struct config *config)
{
    struct supervision *supervision = &front->supervision;
    struct child sweeper = {0};

    if (relay_start(&front->relay) < 0 || start_keeper(front) < 0) {
        supervision_fail(supervision);
        supervision_conclude(supervision);
    } else {
        watch_keeper(front, config, &sweeper);
        if (supervision->shared->phase != PHASE_DONE)
            take_over(front);
    }
    sweep_leave_running(&sweeper);
    child_abandon(&front->keeper);
    child_forget(&supervision->shared->job);
    event_set_duty(NULL);
    relay_finish(&front->relay, supervision->shared->report.signal, supervision->shared->interrupt);
    close_fd(&front->job_pidfd);
    close_fd(&supervision->line);
}

int front_run(const struct request *request, const struct config *config, step_body *body,
              const void *context, int report_fd)
{
    struct shared_run *shared = shared_new(sizeof *shared);
    struct report report = report_new();
    AUTO_CELL struct cell *cell = NULL;

    if (!shared || request_resolve(request, config, &cell) < 0 || sweep_take_id(config, cell) < 0) {
        report.exit_code =
            report_refusal(report_fd, cell, request->can_wait ? fault_for_report(config, 0) : NULL);
    } else {
        struct front front = {
            .supervision = {.cell = cell,
                            .config = config,
                            .can_wait = request->can_wait,
                            .announce_ending = request->announce_ending,
                            .shared = shared,
                            .report_fd = report_fd,
                            .line = -1},
            .job_pidfd = -1,
        };
        front.supervision.job = (struct step){.leaf = JOB_LEAF,
                                              .body = body,
                                              .context = context,
                                              .child = &shared->job,
                                              .work_dir = cell->start_dir ? cell->start_dir : "",
                                              .is_from_session = request->is_from_session,
                                              .channel = -1};
        shared->report = report;
        shared->deadline = NEVER;
        if (request->can_wait)
            evict_to_make_room(config, 0);
        supervise(&front, config);
        report = shared->report;
    }
    shared_free(shared, sizeof *shared);
    return report.exit_code;
}
