#include "queue/steps/supervisor.h"

#include "base/clock.h"
#include "base/items.h"
#include "base/log.h"
#include "base/memory.h"
#include "cell/accounting/report.h"
#include "cell/life.h"
#include "cell/supervisor/exec.h"
#include "job/attachment.h"
#include "job/start.h"
#include "linux/event.h"
#include "linux/fds.h"
#include "linux/signals.h"
#include "queue/steps/entrance.h"
#include "queue/steps/protocol.h"
#include "queue/steps/seating.h"
#include "record/record.h"
#include "resource/namespace/enter.h"

#include <inttypes.h>
#include <poll.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

/* The bell says nothing of a supervisor that has died, or of a disk that has room again. */
#define LOOK_INTERVAL SECOND
/* For a job whose cell is still being built. */
#define CELL_PATIENCE MINUTE

struct supervisor {
    struct order order;
    struct cell *cell;
    struct book book;
    struct strings entry;
    struct child launcher;
    struct duty duty;

    enum cell_ending ending;
    int64_t kill_at;
};

static void tell(const char *key, const char *value)
{
    attachment_tell(STEP_ATTACHMENT_FD, key, value);
}

static void pass_on(const struct supervisor *supervisor, int64_t number)
{
    if (supervisor->launcher.pid && !supervisor->launcher.ended && number > 0 && number < NSIG)
        sigqueue(supervisor->launcher.pid, SIGNAL_FOR_STEP,
                 (union sigval){.sival_int = (int)number});
}

static void tell_of_ending(const struct supervisor *supervisor)
{
    const struct cell *cell = supervisor->cell;
    AUTO_FREE char *line =
        text_format("*** STEP %s.%s ON %s CANCELLED AT %s%s ***", cell->id,
                    items_text(&supervisor->entry, "step", ""), cell->node,
                    clock_format_iso(clock_calendar()).text,
                    supervisor->ending == ENDING_TIMEOUT ? " DUE TO TIME LIMIT" : "");

    tell("ending", line);
}

/* In a cell that is closing, the tasks have had their TERM. */
static void end_step(struct supervisor *supervisor, enum cell_ending ending, bool has_grace)
{
    struct cell *cell = supervisor->cell;
    bool is_first = supervisor->ending == ENDING_NONE;

    supervisor->duty.interrupted = true;
    if (is_first)
        supervisor->ending = ending;
    if (!cell || !supervisor->launcher.pid)
        return;
    if (is_first)
        tell_of_ending(supervisor);
    record_refresh(cell);
    if (cell_is_closed(cell))
        return;
    supervisor->kill_at =
        MIN(supervisor->kill_at, clock_now() + (has_grace ? cell->life.grace : 0));
    if (is_first && has_grace)
        pass_on(supervisor, SIGTERM);
}

static void listen_to_srun(struct supervisor *supervisor)
{
    AUTO_STRINGS struct strings message = {0};
    int heard = supervisor->duty.fds[1] < 0 ? 0 : attachment_hear(STEP_ATTACHMENT_FD, &message);

    if (heard < 0)
        supervisor->duty.fds[1] = -1;
    if (heard < 0 || items_text(&message, "end", NULL))
        end_step(supervisor, ENDING_CANCELLED, heard > 0);
    pass_on(supervisor, items_number(&message, "signal", 0));
}

static void attend(void *context)
{
    struct supervisor *supervisor = context;
    struct signalfd_siginfo info;

    while (read(supervisor->duty.fds[0], &info, sizeof info) == sizeof info) {
        bool is_for_step = (int)info.ssi_signo == SIGNAL_FOR_STEP;

        if (is_for_step && info.ssi_int != SIGKILL)
            pass_on(supervisor, info.ssi_int);
        else if (is_for_step || info.ssi_signo == SIGTERM)
            end_step(supervisor, ENDING_CANCELLED, !is_for_step);
    }
    listen_to_srun(supervisor);
}

static int find_cell(struct supervisor *supervisor, const struct config *config)
{
    const char *id = supervisor->order.job.request.id;

    for (struct retry retry = retry_until(clock_now() + CELL_PATIENCE);
         exec_open_cell(config, id, &supervisor->cell) < 0;)
        if (error_code() == ESHUTDOWN || access(supervisor->order.book, F_OK) < 0 ||
            event_interrupted() || !retry_wait(&retry))
            return fail("Job/step already completing or completed, or not yet begun: %s",
                        error_text());
    if (!job_was_started_in(supervisor->cell))
        return fail("another cell has the job's id");
    /* While we wait, we must not keep the cell from going. */
    namespace_close(&supervisor->cell->namespaces);
    return 0;
}

static int await_turn(struct supervisor *supervisor, const struct step_share *share)
{
    const struct order *order = &supervisor->order;
    int64_t patience = items_number(&order->request, "patience", -1);
    int64_t deadline = patience < 0 ? NEVER : clock_now() + MIN(patience, 365 * DAY);

    /* An srun that has given up, or has asked twice, must not have its command run once more. */
    attend(supervisor);
    for (bool is_told = false;; is_told = true) {
        if (event_interrupted())
            return fail("Cancelled pending job step");
        if (cell_observe(supervisor->cell) != CELL_LIVE)
            return fail("Job/step already completing or completed");
        book_listen(&supervisor->book);

        int seated =
            seating_try(order, share, supervisor->cell, &supervisor->book, &supervisor->entry);

        /* A full disk costs the step time, and not its place. */
        if (seated > 0 || (seated < 0 && error_code() != ENOSPC && error_code() != EDQUOT))
            return seated > 0 ? 0 : -1;
        if (clock_now() >= deadline)
            return fail("Requested nodes are busy");
        if (!is_told)
            tell("waiting", seated < 0 ? error_text() : "Requested nodes are busy");
        event_wait(supervisor->book.bell, POLLIN, MIN(deadline, clock_now() + LOOK_INTERVAL));
    }
}

/* A clock that stands still while the job is suspended. */
static int64_t jobs_clock(struct cell *cell)
{
    record_refresh(cell);
    return clock_now() - cell_time_suspended(cell);
}

/* The launcher kills the tasks and says how they ended. If it does not, the cgroup is emptied. */
static void await_launcher(struct supervisor *supervisor)
{
    const struct child *launcher = &supervisor->launcher;
    int64_t limit = items_number(&supervisor->entry, "time_limit", 0);
    int64_t deadline = limit > 0 ? jobs_clock(supervisor->cell) + MIN(limit, 36500 * DAY) : NEVER;

    while (!launcher->ended && clock_now() < supervisor->kill_at) {
        int64_t next_look = NEVER;

        if (deadline != NEVER) {
            int64_t left = deadline - jobs_clock(supervisor->cell);

            next_look = clock_now() + (supervisor->cell->life.is_suspended ? LOOK_INTERVAL : left);
            if (left <= 0) {
                deadline = NEVER;
                end_step(supervisor, ENDING_TIMEOUT, true);
            }
        }
        event_wait(-1, 0, MIN(next_look, supervisor->kill_at));
    }
    pass_on(supervisor, SIGKILL);
    if (!event_wait_child(launcher, clock_now() + 2 * SECOND))
        kill(launcher->pid, SIGKILL);
    seating_clear(supervisor->cell, &supervisor->entry);
    event_wait_child(launcher, clock_now() + SECOND);
}

static int64_t microseconds(struct timeval time)
{
    return time.tv_sec * MICROSECONDS + time.tv_usec;
}

static const char *final_state(const struct supervisor *supervisor, const struct usage *usage)
{
    const struct child *launcher = &supervisor->launcher;

    if (supervisor->ending == ENDING_TIMEOUT)
        return "TIMEOUT";
    if (launcher->ended && launcher->status == 0 && supervisor->ending == ENDING_NONE)
        return "COMPLETED";
    if (usage->of[FIGURE_OOM_KILLS] > 0)
        return "OUT_OF_MEMORY";
    /* As in Slurm, that is also the word for a step whose tasks have died of a signal. */
    return supervisor->ending != ENDING_NONE || !launcher->ended || WIFSIGNALED(launcher->status)
               ? "CANCELLED"
               : "FAILED";
}

/* Returns srun's exit status. */
static int account(struct supervisor *supervisor, const char *leaf)
{
    struct strings *entry = &supervisor->entry;
    int status = supervisor->launcher.ended ? supervisor->launcher.status : SIGKILL;
    const struct usage usage = report_usage(supervisor->cell, leaf, true);
    const char *state = final_state(supervisor, &usage);
    struct rusage reaped = {0};

    getrusage(RUSAGE_CHILDREN, &reaped);
    items_add(entry, "state", state);
    items_add_number(entry, "exit_code", WIFSIGNALED(status) ? 0 : WEXITSTATUS(status));
    items_add_number(entry, "signal", WIFSIGNALED(status) ? WTERMSIG(status) : 0);
    items_add_number(entry, "cpu_us", usage.of[FIGURE_CPU]);
    items_add_number(entry, "user_us", microseconds(reaped.ru_utime));
    items_add_number(entry, "system_us", microseconds(reaped.ru_stime));
    items_add_number(entry, "resident", usage.of[FIGURE_LARGEST_PROCESS]);
    items_add_number(entry, "ended", clock_calendar());
    record_refresh(supervisor->cell);
    items_add_number(entry, "suspended_for",
                     cell_time_suspended(supervisor->cell) -
                         items_number(entry, "suspended_before", 0));
    if (text_equal(state, "OUT_OF_MEMORY")) {
        tell("out_of_memory", "1");
        return 1;
    }
    return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

static void note_launcher(struct supervisor *supervisor)
{
    AUTO_STRINGS struct strings items = {0};

    items_add_number(&items, "launcher", supervisor->launcher.pid);
    book_amend(&supervisor->book, &items);
}

/* A job of `jobcell submit`, or of an older jobcell, may have no memory cgroup. */
static int64_t memory_limit(const struct supervisor *supervisor, int64_t wanted)
{
    const struct cell *cell = supervisor->cell;

    if (!wanted || !supervisor->order.enforces_memory)
        return 0;
    if (cell->cgroups.measured || cell->limits.memory)
        return wanted;
    log_line("job %s has no memory cgroup, so the step's limit is not enforced", cell->id);
    return 0;
}

/* Returns srun's exit status, or -1. */
static int run_seated(struct supervisor *supervisor, const struct step_share *share)
{
    const struct order *order = &supervisor->order;
    const struct strings *entry = &supervisor->entry;
    AUTO_FREE char *leaf = seating_leaf(entry);
    const struct leaf_limits limits = {
        .memory = memory_limit(supervisor, share->given.memory),
        .cores = items_text(entry, "cores", NULL),
        .gpus = items_text(entry, "devices", ""),
    };
    struct step step = {
        .leaf = leaf,
        .limits = &limits,
        .body = entrance_body,
        .context = &(struct entrance){order, entry},
        .child = &supervisor->launcher,
        .work_dir = items_text(&order->request, "work_dir", "/"),
        .work_dir_is_users_word = true,
    };
    int result = step_spawn(supervisor->cell, &step);

    namespace_close(&supervisor->cell->namespaces);
    if (result == 0) {
        note_launcher(supervisor);
        tell("started", items_text(entry, "step", ""));
        step_release(&step);
        fds_silence(STDIN_FILENO, STDERR_FILENO);
        await_launcher(supervisor);
        result = account(supervisor, leaf);
    }
    step_close(supervisor->cell, &step);
    return result;
}

static int supervise(struct supervisor *supervisor, const struct config *config)
{
    struct step_share share;

    if (step_share_for(&supervisor->order.demand, supervisor->order.whole, &share) < 0 ||
        book_open(supervisor->order.book, &supervisor->book) < 0 ||
        book_take_seats(&supervisor->book, supervisor->order.size) < 0 ||
        find_cell(supervisor, config) < 0 || await_turn(supervisor, &share) < 0)
        return -1;

    int status = run_seated(supervisor, &share);
    const struct error cause = *error_current();

    if (status < 0) {
        items_add(&supervisor->entry, "state", "FAILED");
        items_add_number(&supervisor->entry, "ended", clock_calendar());
    }
    /* A step whose processes will not die keeps its share, like one that has lost us. */
    if (seating_clear(supervisor->cell, &supervisor->entry) == 0 &&
        book_lock(&supervisor->book) == 0) {
        book_retire(&supervisor->book, &supervisor->entry);
        book_unlock(&supervisor->book);
    }
    *error_current() = cause;
    return status;
}

static void answer(int status)
{
    AUTO_FREE char *number = text_format("%d", status);

    if (status >= 0)
        tell("exit_code", number);
    else
        tell(error_code() == EAGAIN || error_code() == ENOSPC ? "crowded" : "refusal",
             error_text());
}

void supervisor_run(const struct config *config)
{
    struct supervisor supervisor = {.book = {NULL, -1, -1, -1, -1}, .kill_at = NEVER};
    int signals = signals_intercept();

    supervisor.duty = (struct duty){
        .fds = {signals, STEP_ATTACHMENT_FD}, .attend = attend, .context = &supervisor};
    if (signals < 0 || chdir("/") < 0 || order_read(&supervisor.order) < 0) {
        answer(-1);
    } else if (attachment_take(STEP_ATTACHMENT_FD, true) == 0) {
        /* Otherwise srun has asked twice, and another of us has the step. */
        event_set_duty(&supervisor.duty);
        answer(supervise(&supervisor, config));
        event_set_duty(NULL);
    }
    book_close(&supervisor.book);
    strings_free(&supervisor.entry);
    cell_free(&supervisor.cell);
    order_free(&supervisor.order);
    close_fd(&signals);
}
