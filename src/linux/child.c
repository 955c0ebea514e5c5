#include "linux/child.h"

#include "base/error.h"
#include "base/memory.h"
#include "linux/event.h"
#include "linux/syscalls.h"

#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

static struct child *watched[MOST_WATCHED];

static void replace_watched(const struct child *old, struct child *new)
{
    for (size_t i = 0; i < LENGTH(watched); i++) {
        if (watched[i] == old) {
            watched[i] = new;
            return;
        }
    }
    if (new)
        abort(); /* the code nests its waits less deeply than the table is long */
}

void child_watch(struct child *child)
{
    replace_watched(NULL, child);
}

void child_forget(struct child *child)
{
    replace_watched(child, NULL);
}

void child_abandon(struct child *child)
{
    if (child->pid > 0 && !child->ended)
        kill(child->pid, SIGKILL);
    child_forget(child);
}

static void update(struct child *child, const siginfo_t *info)
{
    switch (info->si_code) {
    case CLD_CONTINUED:
        child->stop_signal = 0;
        break;
    case CLD_STOPPED:
    case CLD_TRAPPED:
        child->stop_signal = info->si_status;
        child->stops++;
        break;
    default:
        child->status = info->si_code == CLD_EXITED ? info->si_status << 8 : info->si_status;
        child->stop_signal = 0;
        child->ended = true;
        child_forget(child);
    }
}

void children_collect(void)
{
    /* Orphans of a fork storm may arrive as fast as they are reaped. SIGCHLD brings us back. */
    for (int count = 0; count < 4096; count++) {
        siginfo_t info = {0};

        if (waitid(P_ALL, 0, &info, WEXITED | WSTOPPED | WCONTINUED | WNOHANG | WNOWAIT) < 0 ||
            info.si_pid == 0)
            return;
        for (size_t i = 0; i < LENGTH(watched); i++)
            if (watched[i] && watched[i]->pid == info.si_pid && !watched[i]->ended)
                update(watched[i], &info);

        int seen = WEXITED;

        if (info.si_code == CLD_CONTINUED)
            seen = WCONTINUED;
        else if (info.si_code == CLD_STOPPED || info.si_code == CLD_TRAPPED)
            seen = WSTOPPED;
        waitid(P_PID, (id_t)info.si_pid, &info, seen | WNOHANG);
    }
    raise(SIGCHLD);
}

bool children_exist(void)
{
    siginfo_t info;

    return waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT) == 0;
}

bool children_have_ended(void)
{
    siginfo_t info = {0};

    return waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT) == 0 && info.si_pid != 0;
}

static pid_t after_fork(long pid)
{
    if (pid < 0)
        return fail_errno("cannot start a process");
    if (pid == 0) {
        memset(watched, 0, sizeof watched);
        event_set_duty(NULL);
    }
    return (pid_t)pid;
}

pid_t child_fork(void)
{
    return after_fork(fork());
}

pid_t child_clone(unsigned long flags)
{
#ifdef __s390__
    return after_fork(syscall(SYS_clone, 0, flags | SIGCHLD, 0, 0, 0));
#else
    return after_fork(syscall(SYS_clone, flags | SIGCHLD, 0, 0, 0, 0));
#endif
}

pid_t child_fork_into(int cgroup_fd)
{
    struct {
        uint64_t flags, pidfd, child_tid, parent_tid, exit_signal, stack, stack_size, tls, set_tid,
            set_tid_size, cgroup;
    } arguments = {
        .flags = UINT64_C(0x200000000), /* CLONE_INTO_CGROUP */
        .exit_signal = SIGCHLD,
        .cgroup = (uint64_t)cgroup_fd,
    };

    return after_fork(syscall(SYS_clone3, &arguments, sizeof arguments));
}

int child_exit_code(const struct child *child)
{
    int status = child->status;

    return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}
