#include "queue/tasks/launcher.h"

#include "base/clock.h"
#include "base/items.h"
#include "base/memory.h"
#include "linux/family.h"
#include "linux/fds.h"
#include "queue/compat/flags.h"
#include "queue/steps/protocol.h"
#include "queue/tasks/streams.h"
#include "queue/tasks/task.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define SIGNAL_TO_ABORT (SIGRTMIN + 1)
#define SIGNAL_OF_ORPHAN (SIGRTMIN + 2)
/* For tasks that are ended because of another. */
#define GRACE (5 * SECOND)
/* For what the tasks leave behind. Whatever outlasts it is the supervisor's. */
#define KILL_PATIENCE SECOND

struct launcher {
    struct task_plan plan;
    struct pids tasks; /* by rank; 0 once it has ended */
    size_t running;
    int worst; /* as from waitpid */
    bool is_aborted;
    bool is_ending;
    int64_t end_at; /* for --wait */
    int64_t kill_at;
};

void launcher_abort(int exit_code)
{
    sigqueue(getpid(), SIGNAL_TO_ABORT, (union sigval){.sival_int = exit_code});
}

static const char *variable(const char *name)
{
    return getenv(name) ? getenv(name) : "?";
}

char *mpi_step_name(void)
{
    return text_format("%s.%s", variable("SLURM_JOB_ID"), variable("SLURM_STEP_ID"));
}

static int shell_status(int status)
{
    return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

static void end_all(struct launcher *launcher)
{
    if (TAKE_AND_LEAVE(launcher->is_ending, true))
        return;
    dprintf(STDERR_FILENO, "srun: Terminating StepId=%s.%s\n", variable("SLURM_JOB_ID"),
            variable("SLURM_STEP_ID"));
    family_signal_own(SIGTERM);
    family_signal_own(SIGCONT);
    launcher->kill_at = clock_now() + GRACE;
}

static void tell_of_failure(size_t rank, int status)
{
    AUTO_FREE char *how = WIFSIGNALED(status)
                              ? text_copy(strsignal(WTERMSIG(status)))
                              : text_format("Exited with exit code %d", WEXITSTATUS(status));

    dprintf(STDERR_FILENO, "srun: error: %s: task %zu: %s\n", variable("SLURMD_NODENAME"), rank,
            how);
}

static void note_end(struct launcher *launcher, size_t rank, int status)
{
    const struct strings *flags = &launcher->plan.flags;
    int64_t patience = items_number(flags, "wait", 0);

    launcher->tasks.items[rank] = 0;
    launcher->running--;
    if (!launcher->is_aborted && shell_status(status) > shell_status(launcher->worst))
        launcher->worst = status;
    if (status && !flags_has(flags, "silent"))
        tell_of_failure(rank, status);
    if (!launcher->running)
        return;
    if (status && !text_equal(items_text(flags, "kill-on-bad-exit", "0"), "0"))
        end_all(launcher);
    if (patience > 0)
        launcher->end_at = MIN(launcher->end_at, clock_now() + patience * SECOND);
}

/* Returns whether any child is left. */
static bool reap(struct launcher *launcher)
{
    int status = 0;
    pid_t pid = 0;

    while ((pid = waitpid(-1, &status, WNOHANG)) > 0)
        for (size_t rank = 0; rank < launcher->tasks.count; rank++)
            if (launcher->tasks.items[rank] == pid)
                note_end(launcher, rank, status);
    return pid == 0;
}

/* A signal that comes by itself has gone to the tasks too, as when the whole job is ended. */
static void obey(struct launcher *launcher, const siginfo_t *info)
{
    int number = info->si_signo;

    if (number == SIGNAL_FOR_STEP) {
        family_signal_own(info->si_int);
    } else if (number == SIGNAL_OF_ORPHAN) {
        launcher->kill_at = 0;
    } else if (number == SIGNAL_TO_ABORT) {
        if (!TAKE_AND_LEAVE(launcher->is_aborted, true))
            launcher->worst = W_EXITCODE(info->si_int & 0xff, 0);
        end_all(launcher);
    } else if (flags_has(&launcher->plan.flags, PLAN_UNSUPERVISED) && number != SIGCHLD &&
               number != SIGPIPE) {
        family_signal_own(number);
    }
}

static void await_signal(struct launcher *launcher, int64_t deadline)
{
    int64_t left = MIN(MAX(deadline - clock_now(), 0), HOUR);
    siginfo_t info;
    sigset_t all;

    sigfillset(&all);
    if (sigtimedwait(&all, &info, &(struct timespec){left / SECOND, left % SECOND * 1000000}) > 0)
        obey(launcher, &info);
}

static void await_tasks(struct launcher *launcher)
{
    for (reap(launcher); launcher->running; reap(launcher)) {
        if (clock_now() >= launcher->end_at) {
            launcher->end_at = NEVER;
            dprintf(STDERR_FILENO, "srun: First task exited %" PRId64 "s ago\n",
                    items_number(&launcher->plan.flags, "wait", 0));
            end_all(launcher);
        }
        if (clock_now() >= launcher->kill_at) {
            launcher->kill_at = clock_now() + SECOND / 10;
            family_signal_own(SIGKILL);
        }
        await_signal(launcher, MIN(launcher->end_at, launcher->kill_at));
    }
}

static void kill_what_is_left(struct launcher *launcher)
{
    for (int64_t deadline = clock_now() + KILL_PATIENCE;
         reap(launcher) && clock_now() < deadline;) {
        family_signal_own(SIGKILL);
        await_signal(launcher, clock_now() + SECOND / 50);
    }
}

static int start_task(struct launcher *launcher, struct task_maker *maker, struct streams *streams,
                      const struct mpi *mpi, void *mpi_state)
{
    __attribute__((cleanup(task_free))) struct task task = {
        .rank = (int64_t)launcher->tasks.count, .fds = {-1, -1, -1}, .inherited = -1};

    if (task_describe(maker, &task) < 0 || streams_open_task(streams, &task) < 0 ||
        (mpi && mpi->prepare_task(mpi_state, task.rank, &task.variables, &task.inherited) < 0))
        return -1;

    pid_t pid = fork();

    if (pid == 0)
        task_become(maker, &task);
    if (pid < 0)
        return fail_errno("cannot start task %" PRId64, task.rank);
    pids_add(&launcher->tasks, pid);
    launcher->running++;
    return 0;
}

static int run_tasks(struct launcher *launcher, struct task_maker *maker, struct streams *streams,
                     const struct mpi *mpi)
{
    void *mpi_state = mpi ? mpi->begin(launcher->plan.tasks) : NULL;
    int result = mpi && !mpi_state ? -1 : 0;

    while (result == 0 && (int64_t)launcher->tasks.count < launcher->plan.tasks)
        result = start_task(launcher, maker, streams, mpi, mpi_state);
    if (result == 0 && mpi && mpi->serve)
        result = mpi->serve(mpi_state);
    if (result == 0)
        result = streams_start(streams);

    const struct error cause = *error_current();

    if (result < 0)
        launcher->kill_at = 0;
    await_tasks(launcher);
    kill_what_is_left(launcher);
    if (mpi_state)
        mpi->end(mpi_state);
    *error_current() = cause;
    return result;
}

static int launch(struct launcher *launcher, const struct mpi *mpi)
{
    __attribute__((cleanup(task_maker_free))) struct task_maker maker = {&launcher->plan};
    struct streams *streams = NULL;
    int result = -1;

    prctl(PR_SET_NAME,
          flags_has(&launcher->plan.flags, PLAN_UNSUPERVISED) ? "srun" : "jobcell-step");
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    prctl(PR_SET_PDEATHSIG, SIGNAL_OF_ORPHAN);
    if (task_maker_prepare(&maker) == 0 && (streams = streams_new(&maker)))
        result = run_tasks(launcher, &maker, streams, mpi);
    streams_finish(streams);
    return result;
}

static int read_plan(char **words, struct task_plan *plan)
{
    for (; *words && !text_equal(*words, "--"); words++)
        strings_add(&plan->flags, text_copy(*words));
    plan->tasks = items_number(&plan->flags, "ntasks", 0);
    if (!*words || !words[1] || plan->tasks < 1)
        return fail("this command is for srun");
    plan->command = words + 1;
    return 0;
}

int launcher_main(char **words, const struct mpi *mpi)
{
    struct launcher launcher = {.end_at = NEVER, .kill_at = NEVER};
    sigset_t all;

    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    signal(SIGCHLD, SIG_DFL);
    fds_reserve_standard();

    int result = read_plan(words, &launcher.plan);
    bool has_mpi = !text_equal(items_text(&launcher.plan.flags, "mpi", "none"), "none");

    if (result < 0 || launch(&launcher, has_mpi ? mpi : NULL) < 0) {
        task_complain();
        launcher.worst = W_EXITCODE(1, 0);
    }
    strings_free(&launcher.plan.flags);
    pids_free(&launcher.tasks);
    return task_end_like(launcher.worst);
}
