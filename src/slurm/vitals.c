#include "slurm/vitals.h"

#include "base/file.h"
#include "base/memory.h"
#include "linux/threads.h"
#include "resource/cgroup/tree.h"
#include "slurm/job_cgroup.h"

#include <string.h>
#include <sys/wait.h>

/* Up to Slurm 25.11 the extern step has this child, which only stands for the job. */
static bool is_placeholder(const struct stepd *stepd, pid_t pid,
                           const struct process_status *status)
{
    return stepd->kind == STEP_EXTERN && status->parent == stepd->process.pid &&
           process_is_roots(pid, "sleep");
}

/* When in doubt: yes. */
static bool has_work(const struct stepd *stepd)
{
    AUTO_PIDS struct pids pids = {0};
    AUTO_FREE char *job = job_cgroup_of((pid_t)stepd->process.pid, stepd->job);
    AUTO_FREE char *step =
        job ? text_format("%s/step_%s", job, strchr(stepd->name, '.') + 1) : NULL;
    AUTO_STRINGS struct strings cgroups = {0};
    struct process_status status;

    for (size_t i = 0; i < stepd->children.count; i++)
        pids_add(&pids, stepd->children.items[i]);
    if (step && cgroup_in_each_hierarchy(step, &cgroups) < 0)
        return true;
    STRINGS_EACH (cgroup, &cgroups)
        if (cgroup_tree_processes(cgroup, &pids) < 0)
            return true;
    for (size_t i = 0; i < pids.count; i++)
        if (pids.items[i] != stepd->process.pid && process_status(pids.items[i], &status) == 0 &&
            !status.exited && !is_placeholder(stepd, pids.items[i], &status))
            return true;
    return false;
}

/* strace only looks on, and holds nothing up. */
static bool is_in_debugger(const struct thread *thread)
{
    struct process_status tracer = {0};

    if (thread->tracer <= 0)
        return false;
    process_status(thread->tracer, &tracer);
    return !text_equal(tracer.command, "strace");
}

static bool waits_for_outside(pid_t pid, const struct threads *threads)
{
    for (size_t i = 0; i < threads->count; i++) {
        const struct thread *thread = &threads->items[i];

        if (thread->wait == WAITS_TO_WRITE || thread->wait == WAITS_FOR_DISK ||
            is_in_debugger(thread))
            return true;
    }
    return process_has_unsent_data(pid);
}

static enum activity activity_of(const struct stepd *stepd, const struct threads *threads,
                                 bool is_stopped)
{
    enum thread_wait wait = threads->items[0].wait;
    bool is_jammed = is_stopped || wait == WAITS_FOR_MUTEX;

    /* The quick test first, since nearly every step passes it. */
    if (!is_jammed && (wait == WAITS_FOR_TIME || has_work(stepd)))
        return ACTIVITY_AT_WORK;
    if (waits_for_outside((pid_t)stepd->process.pid, threads))
        return ACTIVITY_AT_WORK;
    if (is_jammed && has_work(stepd))
        return ACTIVITY_IDLE_IF_OVER;
    return stepd->kind == STEP_EXTERN && wait != WAITS_FOR_MUTEX ? ACTIVITY_IDLE_IF_OVER
                                                                 : ACTIVITY_IDLE;
}

struct vitals vitals_take(const struct stepd *stepd)
{
    AUTO_THREADS struct threads threads = {0};

    if (threads_read((pid_t)stepd->process.pid, &threads) < 0)
        return (struct vitals){ACTIVITY_AT_WORK};

    const struct thread *first = &threads.items[0];
    bool is_stopped = first->state == 'T' || first->state == 't';

    return (struct vitals){activity_of(stepd, &threads, is_stopped), first->sleeps, is_stopped};
}

static char *describe_child(pid_t pid, const struct process_status *status)
{
    AUTO_FREE char *name = text_printable(status->command);

    if (!status->exited)
        return text_format("task %d (%s): state %c\n", pid, name, status->state);
    if (WIFSIGNALED(status->exit_status))
        return text_format("task %d (%s): killed by signal %d\n", pid, name,
                           WTERMSIG(status->exit_status));
    return text_format("task %d (%s): exit status %d\n", pid, name,
                       WEXITSTATUS(status->exit_status));
}

char *vitals_describe(const struct stepd *stepd)
{
    pid_t pid = (pid_t)stepd->process.pid;
    const struct pids children = stepd->children;
    AUTO_THREADS struct threads threads = {0};
    AUTO_STRINGS struct strings parts = {0};
    struct process_status status;

    for (size_t i = 0; i < children.count; i++)
        if (process_status(children.items[i], &status) == 0)
            strings_add(&parts, describe_child(children.items[i], &status));
    threads_read(pid, &threads);
    for (size_t i = 0; i < threads.count; i++)
        strings_add(&parts, thread_describe(pid, &threads.items[i]));
    return strings_join(&parts, "\n");
}
