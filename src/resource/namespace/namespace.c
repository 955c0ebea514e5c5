#include "resource/namespace/namespace.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/path.h"
#include "record/record.h"
#include "resource/cgroup/cgroup.h"
#include "resource/members.h"
#include "resource/namespace/holder.h"
#include "resource/namespace/view.h"
#include "resource/resource.h"
#include "resource/scratch/scratch.h"

#include <fcntl.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static int open_namespace(const char *process, const char *kind)
{
    AUTO_FREE char *path = text_format("%s/ns/%s", process, kind);
    int fd = open(path, O_RDONLY | O_CLOEXEC);

    return fd < 0 ? fail_errno("cannot open %s", path) : fd;
}

static int64_t inode_of(int fd)
{
    struct stat status;

    return fstat(fd, &status) < 0 ? -1 : (int64_t)status.st_ino;
}

static void close_namespaces(struct cell *cell)
{
    close_fd(&cell->local.mount_namespace_fd);
    close_fd(&cell->local.ipc_namespace_fd);
}

static int open_from(struct cell *cell, const char *process)
{
    close_namespaces(cell);
    cell->local.mount_namespace_fd = open_namespace(process, "mnt");
    if (cell->local.mount_namespace_fd < 0)
        return -1;
    if (cell->private_ipc && (cell->local.ipc_namespace_fd = open_namespace(process, "ipc")) < 0)
        return -1;
    return 0;
}

/* Steps into new namespaces, furnishes them, and steps back: cheaper than a process to do it. */
static int build_in_place(struct cell *cell, bool *forbidden)
{
    AUTO_CLOSE int host_mounts = open_namespace("/proc/self", "mnt");
    AUTO_CLOSE int host_ipc = open_namespace("/proc/self", "ipc");
    AUTO_CLOSE int root = open("/", O_PATH | O_CLOEXEC);
    AUTO_CLOSE int here = open("/proc/self/cwd", O_PATH | O_CLOEXEC);

    if (host_mounts < 0 || host_ipc < 0 || root < 0 || here < 0)
        return fail_errno("cannot open this process's namespaces");
    /* Root of a user namespace may be unable to come back. */
    if (setns(host_ipc, CLONE_NEWIPC) < 0 ||
        unshare(CLONE_NEWNS | (cell->private_ipc ? CLONE_NEWIPC : 0)) < 0) {
        *forbidden = errno == EPERM;
        return fail_errno("cannot make namespaces");
    }

    int result = view_build(cell, forbidden) < 0 ? -1 : open_from(cell, "/proc/self");

    /* In here the base folder is hidden: a teardown would take the scratch for gone. */
    if (setns(host_mounts, CLONE_NEWNS) < 0 || setns(host_ipc, CLONE_NEWIPC) < 0 ||
        fchdir(root) < 0 || chroot(".") < 0) {
        error_set_errno("cell %s: cannot return to the host's namespaces", cell->id);
        log_error();
        abort();
    }
    if (fchdir(here) < 0)
        log_trace("cell %s: the working directory is closed to root", cell->id);
    return result;
}

static int build_with(struct cell *cell, int flags, bool *forbidden)
{
    *forbidden = false;
    if (!flags)
        return build_in_place(cell, forbidden);
    if (holder_start(cell, flags, forbidden) < 0)
        return -1;
    return open_from(cell, process_folder((pid_t)cell->holder.pid).text);
}

/* What remains is a TMPDIR, so a cell that was asked for more is refused. */
static int do_without(struct cell *cell)
{
    const char *option = NULL;

    if (cell->limits.shm)
        option = "--shm";
    else if (!scratch_is_visible(cell))
        option = cell->limits.scratch ? "--scratch" : "--backend";
    STRINGS_EACH (dir, &cell->dirs)
        if (!text_equal(dir, "/tmp") && !text_equal(dir, SHM))
            option = "--dirs";
    if (option)
        return fail_in("%s needs a mount namespace", option);
    cell->local.fallback = text_copy(error_text());
    return scratch_mount(cell);
}

static int acquire(struct cell *cell)
{
    /* From best to worst. Without cgroups, a PID namespace is what finds every process. */
    static const int attempts[] = {CLONE_NEWPID, 0, CLONE_NEWUSER | CLONE_NEWPID, CLONE_NEWUSER};

    for (size_t i = 0; i < LENGTH(attempts); i++) {
        int flags = attempts[i];
        bool forbidden = false;

        if ((flags & CLONE_NEWPID && cgroup_tracks(cell)) ||
            (flags & CLONE_NEWUSER ? cell_is_for_other_user(cell) : geteuid() != 0))
            continue;
        if (build_with(cell, flags, &forbidden) == 0) {
            cell->mount_namespace = inode_of(cell->local.mount_namespace_fd);
            return record_note(cell, &cell->mount_namespace);
        }
        if (!forbidden)
            return -1;
        log_trace("cell %s: %s", cell->id, error_text());
    }
    return cell_is_for_other_user(cell) ? fail_in("--user needs a mount namespace")
                                        : do_without(cell);
}

static int release(struct cell *cell)
{
    close_namespaces(cell);
    return process_ref_end(cell->holder, clock_now() + cell->kill_timeout);
}

const struct resource namespace_resource = {"namespaces", acquire, release};

static bool open_from_process(struct cell *cell, pid_t pid)
{
    if (open_from(cell, process_folder(pid).text) == 0 &&
        inode_of(cell->local.mount_namespace_fd) == cell->mount_namespace)
        return true;
    close_namespaces(cell);
    return false;
}

int namespace_open(struct cell *cell)
{
    AUTO_PIDS struct pids members = {0};

    if (!cell->mount_namespace || cell->local.mount_namespace_fd >= 0)
        return 0;
    if (cell->holder.pid) {
        if (open_from_process(cell, (pid_t)cell->holder.pid) && process_ref_alive(cell->holder))
            return 0;
    } else if (members_list(cell, NULL, &members) == 0) {
        for (size_t i = 0; i < members.count; i++)
            if (open_from_process(cell, members.items[i]))
                return 0;
    }
    close_namespaces(cell);
    return fail_with(ESRCH, "its namespaces are gone");
}

static int enter_holders(const struct cell *cell, const char *kind, int type)
{
    AUTO_CLOSE int fd = open_namespace(process_folder((pid_t)cell->holder.pid).text, kind);

    if (fd < 0 || !process_ref_alive(cell->holder))
        return fail_with(ESRCH, "its namespaces are gone");
    return setns(fd, type) < 0 ? fail_errno("cannot enter its %s namespace", kind) : 0;
}

int namespace_enter_user_and_pid(const struct cell *cell)
{
    if (cell->user_namespace && enter_holders(cell, "user", CLONE_NEWUSER) < 0)
        return -1;
    return cell->pid_namespace ? enter_holders(cell, "pid", CLONE_NEWPID) : 0;
}

int namespace_enter_mount_and_ipc(const struct cell *cell)
{
    if (!cell->mount_namespace)
        return 0;
    if (setns(cell->local.mount_namespace_fd, CLONE_NEWNS) < 0 ||
        (cell->private_ipc && setns(cell->local.ipc_namespace_fd, CLONE_NEWIPC) < 0))
        return fail_errno("cannot enter its namespaces");
    return 0;
}

char *namespace_tmpdir(const struct cell *cell)
{
    AUTO_FREE char *scratch = scratch_path(cell);

    if (!strings_contain(&cell->dirs, "/tmp"))
        return text_copy("/tmp");
    return cell->mount_namespace ? view_tmpdir(cell) : path_join(scratch, "tmp");
}
