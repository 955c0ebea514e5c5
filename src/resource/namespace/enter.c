#include "resource/namespace/enter.h"

#include "base/memory.h"
#include "linux/mount.h"
#include "resource/cgroup/adopted.h"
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

void namespace_close(struct namespaces *namespaces)
{
    close_fd(&namespaces->mount_fd);
    close_fd(&namespaces->ipc_fd);
}

int namespace_open_from(struct namespaces *namespaces, const char *process)
{
    namespace_close(namespaces);
    namespaces->mount_fd = namespace_open_one(process, "mnt");
    if (namespaces->mount_fd < 0)
        return -1;
    if (namespaces->private_ipc && (namespaces->ipc_fd = namespace_open_one(process, "ipc")) < 0)
        return -1;
    return 0;
}

static bool opened_the_right_mounts(const struct namespaces *namespaces)
{
    int fd = namespaces->mount_fd;
    int64_t id = mount_namespace_id(fd);

    return namespace_inode(fd) == namespaces->mount &&
           (!namespaces->mount_id || id == namespaces->mount_id);
}

static bool open_from_pins(struct cell *cell)
{
    AUTO_FREE char *mounts = pin_path(cell, "mnt");
    AUTO_FREE char *ipc = pin_path(cell, "ipc");

    cell->namespaces.mount_fd = open(mounts, O_RDONLY | O_CLOEXEC);
    cell->namespaces.ipc_fd = open(ipc, O_RDONLY | O_CLOEXEC);
    return opened_the_right_mounts(&cell->namespaces);
}

/* A process of the job may have made namespaces of its own. */
static bool open_from_process(struct cell *cell, pid_t pid)
{
    return namespace_open_from(&cell->namespaces, process_folder(pid).text) == 0 &&
           opened_the_right_mounts(&cell->namespaces) &&
           (!cell->namespaces.ipc ||
            namespace_inode(cell->namespaces.ipc_fd) == cell->namespaces.ipc);
}

/* A scheduler's job has its processes in cgroups that are the cell's only once that has closed. */
static int list_inhabitants(const struct cell *cell, struct pids *pids)
{
    __attribute__((cleanup(adoption_free))) struct adoption job = {0};

    if (!cell_is_closed(cell))
        job.cgroup = text_copy_or_null(cell->adoption.cgroup);
    adoption_assume(&job);
    return members_list(cell, NULL, pids) < 0 ? -1 : adoption_list_processes(&job, pids);
}

int namespace_open(struct cell *cell)
{
    AUTO_PIDS struct pids members = {0};

    if (!cell->namespaces.mount || cell->namespaces.mount_fd >= 0)
        return 0;
    if (cell->namespaces.holder.pid) {
        if (open_from_process(cell, (pid_t)cell->namespaces.holder.pid) &&
            process_ref_alive(cell->namespaces.holder))
            return 0;
    } else if (cell->namespaces.pinned && open_from_pins(cell)) {
        return 0;
    } else if (list_inhabitants(cell, &members) == 0) {
        for (size_t i = 0; i < members.count; i++)
            if (open_from_process(cell, members.items[i]))
                return 0;
    }
    namespace_close(&cell->namespaces);
    return fail_with(ESRCH, "its namespaces are gone");
}

static int enter_holders(const struct namespaces *namespaces, const char *kind, int type)
{
    AUTO_CLOSE int fd =
        namespace_open_one(process_folder((pid_t)namespaces->holder.pid).text, kind);

    if (fd < 0 || !process_ref_alive(namespaces->holder))
        return fail_with(ESRCH, "its namespaces are gone");
    return setns(fd, type) < 0 ? fail_errno("cannot enter its %s namespace", kind) : 0;
}

int namespace_enter_user_and_pid(const struct namespaces *namespaces)
{
    if (namespaces->has_user && enter_holders(namespaces, "user", CLONE_NEWUSER) < 0)
        return -1;
    return namespaces->pid ? enter_holders(namespaces, "pid", CLONE_NEWPID) : 0;
}

static int enter_mounts(const struct namespaces *namespaces)
{
    return setns(namespaces->mount_fd, CLONE_NEWNS) < 0
               ? fail_errno("cannot enter its mount namespace")
               : 0;
}

int namespace_open_ipc(struct cell *cell)
{
    AUTO_FREE char *pin = pin_inside_path(cell);

    if (!cell->namespaces.private_ipc || cell->namespaces.ipc_fd >= 0)
        return 0;
    if (enter_mounts(&cell->namespaces) < 0)
        return -1;
    cell->namespaces.ipc_fd = open(pin, O_RDONLY | O_CLOEXEC);
    return cell->namespaces.ipc_fd < 0 ? fail_errno("cannot open its IPC namespace") : 0;
}

int namespace_enter_mount_and_ipc(struct cell *cell)
{
    if (!cell->namespaces.mount)
        return 0;
    if (enter_mounts(&cell->namespaces) < 0 || namespace_open_ipc(cell) < 0)
        return -1;
    if (cell->namespaces.private_ipc && setns(cell->namespaces.ipc_fd, CLONE_NEWIPC) < 0)
        return fail_errno("cannot enter its IPC namespace");
    return 0;
}
