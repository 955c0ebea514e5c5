#include "resource/namespace/enter.h"

#include "base/memory.h"
#include "linux/mount.h"
#include "resource/members/members.h"
#include "resource/namespace/pin.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/stat.h>

int namespace_open_one(const char *process, const char *kind)
{
    AUTO_FREE char *path = text_format("%s/ns/%s", process, kind);
    int fd = open(path, O_RDONLY | O_CLOEXEC);

    return fd < 0 ? fail_errno("cannot open %s", path) : fd;
}

int64_t namespace_inode(int fd)
{
    struct stat status;

    return fstat(fd, &status) < 0 ? -1 : (int64_t)status.st_ino;
}

void namespace_close(struct cell *cell)
{
    close_fd(&cell->local.mount_namespace_fd);
    close_fd(&cell->local.ipc_namespace_fd);
}

int namespace_open_from(struct cell *cell, const char *process)
{
    namespace_close(cell);
    cell->local.mount_namespace_fd = namespace_open_one(process, "mnt");
    if (cell->local.mount_namespace_fd < 0)
        return -1;
    if (cell->private_ipc &&
        (cell->local.ipc_namespace_fd = namespace_open_one(process, "ipc")) < 0)
        return -1;
    return 0;
}

static bool opened_the_right_mounts(const struct cell *cell)
{
    int fd = cell->local.mount_namespace_fd;
    int64_t id = mount_namespace_id(fd);

    return namespace_inode(fd) == cell->mount_namespace &&
           (!cell->mount_namespace_id || id == cell->mount_namespace_id);
}

static bool open_from_pins(struct cell *cell)
{
    AUTO_FREE char *mounts = pin_path(cell, "mnt");
    AUTO_FREE char *ipc = pin_path(cell, "ipc");

    cell->local.mount_namespace_fd = open(mounts, O_RDONLY | O_CLOEXEC);
    cell->local.ipc_namespace_fd = open(ipc, O_RDONLY | O_CLOEXEC);
    return opened_the_right_mounts(cell);
}

/* A process of the job may have made namespaces of its own. */
static bool open_from_process(struct cell *cell, pid_t pid)
{
    return namespace_open_from(cell, process_folder(pid).text) == 0 &&
           opened_the_right_mounts(cell) &&
           (!cell->ipc_namespace ||
            namespace_inode(cell->local.ipc_namespace_fd) == cell->ipc_namespace);
}

int namespace_open(struct cell *cell)
{
    AUTO_PIDS struct pids members = {0};

    if (!cell->mount_namespace || cell->local.mount_namespace_fd >= 0)
        return 0;
    if (cell->holder.pid) {
        if (open_from_process(cell, (pid_t)cell->holder.pid) && process_ref_alive(cell->holder))
            return 0;
    } else if (cell->pinned && open_from_pins(cell)) {
        return 0;
    } else if (members_list(cell, NULL, &members) == 0) {
        for (size_t i = 0; i < members.count; i++)
            if (open_from_process(cell, members.items[i]))
                return 0;
    }
    namespace_close(cell);
    return fail_with(ESRCH, "its namespaces are gone");
}

static int enter_holders(const struct cell *cell, const char *kind, int type)
{
    AUTO_CLOSE int fd = namespace_open_one(process_folder((pid_t)cell->holder.pid).text, kind);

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

static int enter_mounts(const struct cell *cell)
{
    return setns(cell->local.mount_namespace_fd, CLONE_NEWNS) < 0
               ? fail_errno("cannot enter its mount namespace")
               : 0;
}

int namespace_open_ipc(struct cell *cell)
{
    AUTO_FREE char *pin = pin_inside_path(cell);

    if (!cell->private_ipc || cell->local.ipc_namespace_fd >= 0)
        return 0;
    if (enter_mounts(cell) < 0)
        return -1;
    cell->local.ipc_namespace_fd = open(pin, O_RDONLY | O_CLOEXEC);
    return cell->local.ipc_namespace_fd < 0 ? fail_errno("cannot open its IPC namespace") : 0;
}

int namespace_enter_mount_and_ipc(struct cell *cell)
{
    if (!cell->mount_namespace)
        return 0;
    if (enter_mounts(cell) < 0 || namespace_open_ipc(cell) < 0)
        return -1;
    if (cell->private_ipc && setns(cell->local.ipc_namespace_fd, CLONE_NEWIPC) < 0)
        return fail_errno("cannot enter its IPC namespace");
    return 0;
}
