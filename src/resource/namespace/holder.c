#include "resource/namespace/holder.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/memory.h"
#include "linux/event.h"
#include "linux/fds.h"
#include "record/record.h"
#include "resource/namespace/view.h"
#include "resource/scratch/label.h"

#include <inttypes.h>
#include <sched.h>
#include <signal.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

struct answer {
    int result;
    bool forbidden;
    struct error error;
};

static int map_own_ids(const struct user *user)
{
    AUTO_FREE char *uid = text_format("%" PRId64 " %" PRId64 " 1", user->uid, user->uid);
    AUTO_FREE char *gid = text_format("%" PRId64 " %" PRId64 " 1", user->gid, user->gid);

    if (file_write_in("/proc/self", "setgroups", "deny") < 0 ||
        file_write_in("/proc/self", "uid_map", uid) < 0)
        return -1;
    return file_write_in("/proc/self", "gid_map", gid);
}

/* Jobs that run side by side name files after their PIDs, so these must not all start from 2. */
static void number_as_on_the_host(void)
{
    char host_pid[16] = "";

    if (readlink("/proc/self", host_pid, sizeof host_pid - 1) > 0)
        file_write_in("/proc/sys/kernel", "ns_last_pid", host_pid);
}

static int furnish(const struct cell *cell, int flags, bool *forbidden)
{
    if (flags & CLONE_NEWUSER && map_own_ids(&cell->user) < 0) {
        *forbidden = error_code() == EPERM || error_code() == EACCES;
        return -1;
    }
    if (flags & CLONE_NEWPID)
        number_as_on_the_host();
    if (view_build(cell, forbidden) < 0)
        return -1;
    if (flags & CLONE_NEWPID &&
        mount("proc", "/proc", "proc", MS_NOSUID | MS_NODEV | MS_NOEXEC, NULL) < 0) {
        /* The host's /proc is partly masked, as in a container. */
        *forbidden = errno == EPERM || errno == EACCES;
        return fail_errno("cannot mount /proc");
    }
    return 0;
}

static _Noreturn void be_holder(const struct cell *cell, int flags, int channel)
{
    struct answer answer = {0};
    sigset_t all;
    char noted = 0;

    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    fds_close_except(&channel, 1);
    fds_silence(STDIN_FILENO, STDERR_FILENO);
    prctl(PR_SET_NAME, "jobcell-holder");
    setsid();
    answer.result = furnish(cell, flags, &answer.forbidden);
    answer.error = *error_current();
    /* If the parent dies before we are in the record, nobody could find us: leave. */
    if (chdir("/") < 0 || file_write_all(channel, &answer, sizeof answer) < 0 ||
        answer.result < 0 || TEMP_FAILURE_RETRY(read(channel, &noted, 1)) != 1)
        _exit(1);
    close(channel);
    for (;;)
        event_wait(-1, 0, NEVER);
}

static int take_on(struct cell *cell, pid_t pid, int flags, int channel, bool *forbidden)
{
    struct answer answer;

    if (!event_wait_readable(channel, clock_now() + MINUTE) ||
        TEMP_FAILURE_RETRY(read(channel, &answer, sizeof answer)) != sizeof answer)
        return fail("the process that makes its namespaces did not answer");
    *forbidden = answer.forbidden;
    *error_current() = answer.error;
    if (answer.result < 0 || process_ref_of(pid, &cell->namespaces.holder) < 0)
        return -1;
    cell->namespaces.has_user = flags & CLONE_NEWUSER;
    cell->namespaces.pid = flags & CLONE_NEWPID ? process_namespace(pid, "pid") : 0;
    if (cell->namespaces.pid < 0) {
        cell->namespaces.pid = 0;
        return fail_errno("cannot see its PID namespace");
    }
    if (record_note(cell, &cell->namespaces.holder, &cell->namespaces.has_user,
                    &cell->namespaces.pid) < 0 ||
        label_note(cell, &cell->namespaces.holder, &cell->namespaces.has_user,
                   &cell->namespaces.pid) < 0)
        return -1;
    return file_write_all(channel, "", 1);
}

int holder_start(struct cell *cell, int flags, bool *forbidden)
{
    int ends[2];

    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return fail_errno("cannot make a socket");

    AUTO_CLOSE int channel = ends[0];
    struct child child = {.pid = child_clone((unsigned)flags | CLONE_NEWNS |
                                             (cell->namespaces.private_ipc ? CLONE_NEWIPC : 0))};

    if (child.pid == 0)
        be_holder(cell, flags, ends[1]);
    close(ends[1]);
    if (child.pid < 0) {
        int code = error_code();

        /* A limit of zero user namespaces shows as ENOSPC, and a kernel without them as EINVAL. */
        *forbidden =
            code == EPERM || code == EACCES ||
            (flags & CLONE_NEWUSER && (code == ENOSPC || code == EINVAL || code == EUSERS));
        errno = code;
        return fail_errno("cannot make %s",
                          flags & CLONE_NEWUSER ? "a user namespace" : "namespaces");
    }
    child_watch(&child);
    int result = take_on(cell, child.pid, flags, channel, forbidden);

    if (result < 0 && !child.ended) {
        kill(child.pid, SIGKILL);
        event_wait_child(&child, clock_now() + cell->kill_timeout);
    }
    child_forget(&child);
    return result;
}
