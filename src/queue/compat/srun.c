/* In a job, srun starts its tasks itself: they are in the cell already. Outside, it submits itself
 * as an attached job. */
#include "base/items.h"
#include "base/memory.h"
#include "base/path.h"
#include "job/variables.h"
#include "linux/fds.h"
#include "linux/process.h"
#include "linux/signals.h"
#include "queue/client/client.h"
#include "queue/compat/allocation.h"
#include "queue/compat/compat.h"
#include "queue/compat/flags.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define FLAGS                                                                                      \
    ALLOCATION_FLAGS "unbuffered,u cpu-bind= cpu_bind= overlap exact mpi= kill-on-bad-exit,K? "    \
                     "overcommit,O oversubscribe,s"

static struct strings task_environment(const struct strings *flags, int64_t rank, int64_t tasks)
{
    struct strings variables = {0};

    for (char **variable = environ; *variable; variable++)
        strings_add(&variables, text_copy(*variable));
    allocation_export(flags, &variables);
    items_add_number(&variables, "SLURM_PROCID", rank);
    items_add_number(&variables, "SLURM_LOCALID", rank);
    items_add_number(&variables, "SLURM_NTASKS", tasks);
    items_add_number(&variables, "SLURM_NPROCS", tasks);
    items_add_number(&variables, "SLURM_STEP_NUM_TASKS", tasks);
    items_add(&variables, "SLURM_STEP_ID", "0");
    items_add(&variables, "SLURM_STEPID", "0");
    items_add(&variables, "SLURM_CPUS_PER_TASK", items_text(flags, "cpus-per-task", NULL));
    return variables;
}

static int redirect(const struct strings *flags, const char *name, const struct strings *variables,
                    int open_flags, int target)
{
    AUTO_FREE char *path = job_file_name(items_text(flags, name, NULL), variables);

    if (!path || text_equal(path, "all"))
        return 0;

    AUTO_CLOSE int fd = open(text_equal(path, "none") ? "/dev/null" : path, open_flags, 0666);

    if (fd < 0 || (target >= 0 && dup2(fd, target) < 0))
        return fail_errno("cannot open %s", path);
    return 0;
}

/* Before any task starts, since they may share a file. */
static int empty_files(const struct strings *flags, int64_t tasks)
{
    for (int64_t rank = 0; rank < tasks && *items_text(flags, "open-mode", "t") != 'a'; rank++) {
        AUTO_STRINGS struct strings variables = task_environment(flags, rank, tasks);

        if (redirect(flags, "output", &variables, O_WRONLY | O_CREAT | O_TRUNC, -1) < 0 ||
            redirect(flags, "error", &variables, O_WRONLY | O_CREAT | O_TRUNC, -1) < 0)
            return -1;
    }
    return 0;
}

static _Noreturn void be_task(const struct strings *flags, char **argv, int64_t rank, int64_t tasks)
{
    struct strings variables = task_environment(flags, rank, tasks);
    int writing = O_WRONLY | O_CREAT | O_APPEND;

    prctl(PR_SET_PDEATHSIG, SIGKILL);
    signals_restore();
    clearenv();
    STRINGS_EACH (variable, &variables)
        putenv(variable);
    if (rank > 0)
        fds_silence(STDIN_FILENO, STDIN_FILENO);
    if (redirect(flags, "input", &variables, O_RDONLY, STDIN_FILENO) == 0 &&
        redirect(flags, "output", &variables, writing, STDOUT_FILENO) == 0 &&
        redirect(flags, flags_has(flags, "error") ? "error" : "output", &variables, writing,
                 STDERR_FILENO) == 0) {
        execvp(argv[0], argv);
        error_set_errno("execve(): %s", argv[0]);
    }
    fprintf(stderr, "srun: error: %s\n", error_text());
    _exit(error_code());
}

static void signal_tasks(const struct pids *tasks, int number)
{
    for (size_t i = 0; i < tasks->count; i++)
        if (tasks->items[i])
            kill(tasks->items[i], number);
}

/* Returns the worst exit code. */
static int await_tasks(struct pids *tasks, const sigset_t *all, bool all_or_none)
{
    int worst = 0;

    for (size_t left = tasks->count; left > 0;) {
        int number = sigwaitinfo(all, NULL);
        int status = 0;

        if (number > 0 && number != SIGCHLD && number != SIGPIPE)
            signal_tasks(tasks, number);
        for (size_t i = 0; number == SIGCHLD && i < tasks->count; i++) {
            if (!tasks->items[i] || waitpid(tasks->items[i], &status, WNOHANG) <= 0)
                continue;
            tasks->items[i] = 0;
            left--;
            worst = MAX(worst, WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status));
            if (status && all_or_none)
                signal_tasks(tasks, SIGTERM);
        }
    }
    return worst;
}

static int check_step(const struct strings *flags, int64_t tasks)
{
    static const char *const for_jobs[] = {"scratch", "shm", "stage-in", "stage-out"};
    const char *cpus = getenv("SLURM_CPUS_ON_NODE");

    for (size_t i = 0; i < LENGTH(for_jobs); i++)
        if (flags_has(flags, for_jobs[i]) && !getenv("JOBCELL_SRUN"))
            return fail("--%s is for a whole job; give it to sbatch", for_jobs[i]);
    if (flags_has(flags, "time") && !getenv("JOBCELL_SRUN"))
        return fail("cannot honour --time for a step; use timeout");
    if (cpus && tasks > strtoll(cpus, NULL, 10) && !flags_has(flags, "overcommit"))
        return fail("Unable to create step for job %s: More processors requested than permitted",
                    getenv("SLURM_JOB_ID"));
    /* An srun that queued itself is in its folder already. */
    if (!getenv("JOBCELL_SRUN") && chdir(items_text(flags, "chdir", ".")) < 0)
        return fail_errno("--chdir");
    return unsetenv("JOBCELL_SRUN");
}

static int run_step(const struct strings *flags, char **argv)
{
    const char *jobs_tasks = getenv("SLURM_NTASKS");
    int64_t count = allocation_tasks(flags, jobs_tasks ? strtoll(jobs_tasks, NULL, 10) : 1);
    AUTO_PIDS struct pids tasks = {0};
    sigset_t all;

    if (count < 0 || check_step(flags, count) < 0 || empty_files(flags, count) < 0)
        return -1;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    /* The daemon finds a job's steps by this name. */
    prctl(PR_SET_NAME, "srun");
    for (int64_t rank = 0; rank < count; rank++) {
        pid_t pid = fork();

        if (pid == 0)
            be_task(flags, argv, rank, count);
        if (pid < 0)
            return fail_errno("cannot start a task");
        pids_add(&tasks, pid);
    }
    return await_tasks(&tasks, &all, !text_equal(items_text(flags, "kill-on-bad-exit", "0"), "0"));
}

static int queue_self(const struct strings *flags, char **words, const char *command)
{
    AUTO_SPEC struct spec spec = {0};
    char *self = realpath("/proc/self/exe", NULL);

    if (!self || client_begin_spec(&spec) < 0 || allocation_describe(flags, &spec) < 0) {
        free(self);
        return -1;
    }
    strings_add(&spec.argv, self);
    strings_add(&spec.argv, text_copy("srun"));
    for (; *words; words++)
        strings_add(&spec.argv, text_copy(*words));
    items_add(&spec.request.environment, "JOBCELL_SRUN", "1");
    spec.name = spec.name ? spec.name : text_copy(path_name(command));
    spec.attached = true;

    int64_t id = client_submit(&spec);
    AUTO_FREE char *job = text_format("%" PRId64, id);

    return id < 0 ? fail_in("Unable to allocate resources") : client_wait(job, true);
}

static int srun(char **words)
{
    AUTO_STRINGS struct strings flags = {0};
    AUTO_STRINGS struct strings command = {0};

    if (flags_parse(FLAGS, words, true, &flags, &command) < 0)
        return -1;
    if (!command.count)
        return fail("No command given to execute.");
    if (!text_equal(items_text(&flags, "mpi", "none"), "none"))
        return fail("cannot honour --mpi: start an MPI program with mpirun");
    strings_add(&command, NULL);
    return getenv("SLURM_JOB_ID") ? run_step(&flags, command.items)
                                  : queue_self(&flags, words, command.items[0]);
}

const struct slurm_command srun_command = {"srun", "COMMAND...", FLAGS, srun};
