#include "queue/tasks/task.h"

#include "base/file.h"
#include "base/items.h"
#include "base/memory.h"
#include "linux/signals.h"
#include "linux/terminal.h"
#include "queue/compat/flags.h"
#include "queue/tasks/task_hooks.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* Linux takes no longer variable than 128K, and Slurm too leaves this one out then. */
#define MOST_LISTED_RANKS 10000

void task_complain(void)
{
    AUTO_FREE char *message = text_printable(error_text());

    dprintf(STDERR_FILENO, "srun: error: %s\n", message);
}

int task_end_like(int status)
{
    if (!WIFSIGNALED(status))
        return WEXITSTATUS(status);
    prctl(PR_SET_DUMPABLE, 0);
    signal(WTERMSIG(status), SIG_DFL);
    signal_accept(WTERMSIG(status));
    return 128 + WTERMSIG(status);
}

static void add_ranks(struct strings *variables, int64_t tasks)
{
    AUTO_STRINGS struct strings ranks = {0};

    for (int64_t rank = 0; rank < tasks && tasks <= MOST_LISTED_RANKS; rank++)
        strings_add(&ranks, text_format("%" PRId64, rank));

    AUTO_FREE char *list = strings_join(&ranks, ",");

    items_add(variables, "SLURM_GTIDS", ranks.count ? list : NULL);
}

static void describe_step(const struct task_plan *plan, struct strings *variables)
{
    for (char **variable = environ; *variable; variable++)
        strings_add(variables, text_copy(*variable));
    if (!flags_has(&plan->flags, "preserve-env")) {
        items_add_number(variables, "SLURM_NTASKS", plan->tasks);
        items_add_number(variables, "SLURM_NPROCS", plan->tasks);
        items_add_number(variables, "SLURM_TASKS_PER_NODE", plan->tasks);
    }
    if (!getenv("SLURM_STEP_ID")) {
        items_add(variables, "SLURM_STEP_ID", "0");
        items_add(variables, "SLURM_STEPID", "0");
    }
    items_add_number(variables, "SLURM_STEP_NUM_TASKS", plan->tasks);
    items_add_number(variables, "SLURM_STEP_TASKS_PER_NODE", plan->tasks);
    items_add(variables, "SLURM_STEP_NUM_NODES", "1");
    items_add(variables, "SLURM_STEP_NODELIST", getenv("SLURMD_NODENAME"));
    items_add(variables, "SLURM_LAUNCH_NODE_IPADDR", "127.0.0.1");
    items_add(variables, "SLURM_SRUN_COMM_HOST", "127.0.0.1");
    items_add(variables, "SLURM_CPUS_PER_TASK", items_text(&plan->flags, "cpus-per-task", NULL));
    items_add(variables, "SLURM_LABELIO", flags_has(&plan->flags, "label") ? "1" : NULL);
    items_add(variables, "SLURM_MPI_TYPE", items_text(&plan->flags, "mpi", NULL));
    add_ranks(variables, plan->tasks);
}

static int read_programs(struct task_maker *maker)
{
    const char *path = maker->plan->command[0];
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);

    if (fd < 0)
        return fail_errno("--multi-prog: cannot open %s", path);

    AUTO_FREE char *text = file_read_fd(fd, path, LARGEST_MULTI_PROG, NULL);

    return !text || multi_prog_parse(text, maker->plan->tasks, &maker->programs) < 0
               ? fail_in("--multi-prog: %s", path)
               : 0;
}

/* Each task may take four descriptors of ours. */
static void allow_many_files(struct rlimit *before)
{
    getrlimit(RLIMIT_NOFILE, before);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){before->rlim_max, before->rlim_max});
}

int task_maker_prepare(struct task_maker *maker)
{
    const struct task_plan *plan = maker->plan;

    allow_many_files(&maker->files);
    describe_step(plan, &maker->variables);
    if (flags_has(&plan->flags, "multi-prog") && read_programs(maker) < 0)
        return -1;
    return binding_prepare(plan, &maker->binding);
}

void task_maker_free(struct task_maker *maker)
{
    strings_free(&maker->variables);
    binding_free(&maker->binding);
    multi_prog_free(&maker->programs);
}

int task_describe(struct task_maker *maker, struct task *task)
{
    char **word = maker->plan->command;

    items_add_number(&task->variables, "SLURM_PROCID", task->rank);
    items_add_number(&task->variables, "SLURM_LOCALID", task->rank);
    if (flags_has(&maker->plan->flags, "multi-prog")) {
        task->command = multi_prog_command(&maker->programs, task->rank);
        word++;
    }
    for (; *word; word++)
        strings_add(&task->command, text_copy(*word));
    strings_add(&task->command, NULL);

    int is_bound = binding_next_cpus(&maker->binding, task->rank, &task->cpus);

    task->is_bound = is_bound > 0;
    return is_bound < 0 ? -1 : binding_name_gpus(&maker->binding, task->rank, &task->variables);
}

void task_free(struct task *task)
{
    strings_free(&task->variables);
    strings_free(&task->command);
    for (size_t i = 0; i < LENGTH(task->fds); i++)
        close_fd(&task->fds[i]);
    close_fd(&task->inherited);
}

static int settle_in(const struct task_maker *maker, struct task *task)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (task->fds[fd] >= 0 && dup2(task->fds[fd], fd) < 0)
            return fail_errno("cannot give task %" PRId64 " its input and output", task->rank);
    if (task->inherited >= 0)
        fcntl(task->inherited, F_SETFD, 0);
    if (task->takes_terminal && terminal_adopt(STDIN_FILENO) < 0)
        return -1;
    /* A task that signals its process group reaches no other. */
    if (!task->takes_terminal && !flags_has(&maker->plan->flags, PLAN_UNSUPERVISED))
        setpgid(0, 0);
    if (task->is_bound && sched_setaffinity(0, sizeof task->cpus, &task->cpus) < 0)
        return fail_errno("cannot bind task %" PRId64 " to its CPUs", task->rank);
    setrlimit(RLIMIT_NOFILE, &maker->files);
    clearenv();
    STRINGS_EACH (variable, &maker->variables)
        putenv(variable);
    STRINGS_EACH (variable, &task->variables)
        putenv(variable);
    return task_prolog_run(items_text(&maker->plan->flags, "task-prolog", NULL));
}

/* As in Slurm, a program that cannot be run gives its errno as the exit code. */
static _Noreturn void execute(const struct task *task)
{
    char pid[16];

    snprintf(pid, sizeof pid, "%d", (int)getpid());
    setenv("SLURM_TASK_PID", pid, 1);
    signals_reset();
    execvp(task->command.items[0], task->command.items);
    error_set_errno("execve(): %s", task->command.items[0]);
    task_complain();
    _exit(error_code());
}

/* The epilog needs the task's environment and output, so this process stays for it. */
static _Noreturn void execute_before_epilog(const struct task *task, const char *epilog)
{
    int status = W_EXITCODE(1, 0);
    pid_t pid = fork();

    if (pid == 0)
        execute(task);
    if (pid > 0)
        TEMP_FAILURE_RETRY(waitpid(pid, &status, 0));
    if (task_epilog_run(epilog) < 0)
        task_complain();
    _exit(task_end_like(status));
}

void task_become(const struct task_maker *maker, struct task *task)
{
    const char *epilog = items_text(&maker->plan->flags, "task-epilog", "none");

    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (settle_in(maker, task) < 0) {
        task_complain();
        _exit(1);
    }
    if (text_equal(epilog, "none"))
        execute(task);
    execute_before_epilog(task, epilog);
}
