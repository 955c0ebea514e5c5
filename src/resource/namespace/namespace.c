#include "resource/namespace/namespace.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/path.h"
#include "linux/child.h"
#include "linux/event.h"
#include "linux/fds.h"
#include "linux/mount.h"
#include "record/record.h"
#include "resource/cgroup/cgroup.h"
#include "resource/members/members.h"
#include "resource/namespace/enter.h"
#include "resource/namespace/holder.h"
#include "resource/namespace/pin.h"
#include "resource/namespace/view.h"
#include "resource/scratch/scratch.h"

#include <fcntl.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Steps into new namespaces, furnishes them, and steps back: cheaper than a process to do it. */
static int build_in_place(struct cell *cell, bool *forbidden)
{
    AUTO_CLOSE int host_mounts = namespace_open_one("/proc/self", "mnt");
    AUTO_CLOSE int host_ipc = namespace_open_one("/proc/self", "ipc");
    AUTO_CLOSE int root = open("/", O_PATH | O_CLOEXEC);
    AUTO_CLOSE int here = open("/proc/self/cwd", O_PATH | O_CLOEXEC);
    int flags = CLONE_NEWNS | (cell->namespaces.private_ipc ? CLONE_NEWIPC : 0);

    if (host_mounts < 0 || host_ipc < 0 || root < 0 || here < 0)
        return fail_errno("cannot open this process's namespaces");
    /* Root of a user namespace may be unable to come back. */
    if (setns(host_ipc, CLONE_NEWIPC) < 0 ||
        (cell->namespaces.pinned ? pin_unshare(flags, host_mounts) : unshare(flags)) < 0) {
        *forbidden = errno == EPERM || errno == EACCES;
        return fail_errno("cannot make namespaces");
    }

    int result =
        view_build(cell, forbidden) < 0 ? -1 : namespace_open_from(&cell->namespaces, "/proc/self");
    bool ipc_needs_pin = result == 0 && cell->namespaces.pinned && cell->namespaces.private_ipc &&
                         !pin_ipc_inside(cell);

    /* In here the base folder is hidden: a teardown would take the scratch for gone. */
    if (setns(host_mounts, CLONE_NEWNS) < 0 || setns(host_ipc, CLONE_NEWIPC) < 0 ||
        fchdir(root) < 0 || chroot(".") < 0) {
        error_set_errno("cell %s: cannot return to the host's namespaces", cell->id);
        log_error();
        abort();
    }
    if (fchdir(here) < 0)
        log_trace("cell %s: the working directory is closed to root", cell->id);
    if (result < 0 || (ipc_needs_pin && pin_make(cell, "ipc", cell->namespaces.ipc_fd) < 0))
        return -1;
    return cell->namespaces.pinned ? pin_make(cell, "mnt", cell->namespaces.mount_fd) : 0;
}

static int build_with(struct cell *cell, int flags, bool *forbidden)
{
    *forbidden = false;
    if (!flags)
        return build_in_place(cell, forbidden);
    if (holder_start(cell, flags, forbidden) < 0)
        return -1;
    return namespace_open_from(&cell->namespaces,
                               process_folder((pid_t)cell->namespaces.holder.pid).text);
}

/* What remains is a TMPDIR, so a cell that was asked for more is refused. */
static int do_without(struct cell *cell)
{
    const char *option = NULL;

    if (cell->limits.shm)
        option = "--shm";
    else if (!scratch_is_visible(cell))
        option = cell->limits.scratch ? "--scratch" : "--backend";
    STRINGS_EACH (dir, &cell->namespaces.dirs)
        if (!text_equal(dir, "/tmp") && !text_equal(dir, SHM))
            option = "--dirs";
    if (cell->namespaces.dir_confs.count)
        option = "DirConf";
    if (cell->namespaces.private_pids)
        return fail_in("PrivatePIDs needs a PID namespace");
    if (option)
        return fail_in("%s needs a mount namespace", option);
    cell->namespaces.fallback = text_copy(error_text());
    return scratch_mount(cell);
}

static bool suits_pids(const struct cell *cell, int flags)
{
    if (cell->namespaces.private_pids)
        return flags & CLONE_NEWPID;
    return !(flags & CLONE_NEWPID) || !cgroup_tracks(cell);
}

static int acquire(struct cell *cell)
{
    /* From best to worst. Without cgroups, a PID namespace is what finds every process. */
    static const int attempts[] = {CLONE_NEWPID, 0, CLONE_NEWUSER | CLONE_NEWPID, CLONE_NEWUSER};

    for (size_t i = 0; i < LENGTH(attempts); i++) {
        int flags = attempts[i];
        bool forbidden = false;

        if (!suits_pids(cell, flags) ||
            (flags & CLONE_NEWUSER ? cell_is_for_other_user(cell) : geteuid() != 0))
            continue;
        if (build_with(cell, flags, &forbidden) == 0) {
            cell->namespaces.mount = namespace_inode(cell->namespaces.mount_fd);
            cell->namespaces.mount_id = mount_namespace_id(cell->namespaces.mount_fd);
            cell->namespaces.ipc =
                cell->namespaces.private_ipc ? namespace_inode(cell->namespaces.ipc_fd) : 0;
            return record_note(cell, &cell->namespaces.mount, &cell->namespaces.mount_id,
                               &cell->namespaces.ipc);
        }
        if (!forbidden)
            return -1;
        log_trace("cell %s: %s", cell->id, error_text());
    }
    return cell_is_for_other_user(cell) ? fail_in("--user needs a mount namespace")
                                        : do_without(cell);
}

static int let_go(struct cell *cell)
{
    namespace_close(&cell->namespaces);
    if (cell->namespaces.pinned && pin_remove_all(cell) < 0)
        return -1;
    return process_ref_end(cell->namespaces.holder, clock_now() + cell->kill_timeout);
}

bool namespace_has_process(const struct cell *cell, pid_t pid)
{
    if (!cell->namespaces.mount || process_namespace(pid, "mnt") != cell->namespaces.mount)
        return false;
    /* The number may be another namespace's by now, but only the cell's mounts bear its name. */
    AUTO_FREE char *mounts = file_read_in(process_folder(pid).text, "mountinfo");
    return mounts && strstr(mounts, cell->name);
}

/* Somebody outside the cell may have entered it, and so keeps its memory and mounts in use. */
static bool lingers(const struct cell *cell)
{
    AUTO_PIDS struct pids all = {0};
    int exists = mount_namespace_exists(cell->namespaces.mount_id);

    /* A search is too slow for every launch. */
    if (exists >= 0 || !cell->persistent)
        return exists > 0;
    if (process_list_all(&all) < 0)
        return true;
    for (size_t i = 0; i < all.count; i++)
        if (namespace_has_process(cell, all.items[i]))
            return true;
    return false;
}

/* Whoever lets go last does the unmounting, and a volume may have much to write. So a child of
 * ours holds on until we have let go. */
static int let_go_of_volume(struct cell *cell)
{
    int ends[2];
    char nothing = 0;

    if (namespace_open(cell) < 0 || pipe2(ends, O_CLOEXEC) < 0)
        return let_go(cell);
    struct child child = {.pid = child_fork()};
    if (child.pid == 0) {
        fds_close_except((const int[]){ends[0], cell->namespaces.mount_fd}, 2);
        fds_silence(STDIN_FILENO, STDERR_FILENO);
        TEMP_FAILURE_RETRY(read(ends[0], &nothing, 1));
        close(cell->namespaces.mount_fd);
        _exit(0);
    }
    close(ends[0]);
    if (child.pid > 0)
        child_watch(&child);
    int result = let_go(cell);
    close(ends[1]);
    if (child.pid > 0)
        event_wait_child(&child, clock_now() + cell->staging.timeout);
    child_forget(&child);
    return result;
}

static int release(struct cell *cell, const struct teardown *teardown)
{
    (void)teardown;
    if ((scratch_device(cell) ? let_go_of_volume(cell) : let_go(cell)) < 0)
        return -1;
    for (struct retry retry = retry_until(clock_now() + SECOND); lingers(cell);)
        if (!retry_wait(&retry))
            return fail_with(EBUSY, "its mount namespace is still in use");
    return 0;
}

int namespace_rebuild(struct cell *cell)
{
    log_line("cell %s: its namespaces are gone; making new ones, without what it had in memory",
             cell->id);
    /* Root makes no mount point among files that another user has had time to change. */
    if (cell_is_for_other_user(cell)) {
        strings_free(&cell->namespaces.pass_through);
        strings_free(&cell->namespaces.required);
        free_pointer(&cell->namespaces.work_dir);
    }
    return let_go(cell) < 0 ? -1 : acquire(cell);
}

const struct resource namespace_resource = {"namespaces", acquire, release, .is_slow = true};

char *namespace_path(const struct cell *cell)
{
    if (cell->namespaces.holder.pid)
        return text_format("/proc/%d/ns/mnt", (int)cell->namespaces.holder.pid);
    return cell->namespaces.mount ? pin_path(cell, "mnt") : NULL;
}

char *namespace_tmpdir(const struct cell *cell)
{
    AUTO_FREE char *scratch = scratch_path(cell);

    if (!strings_contain(&cell->namespaces.dirs, "/tmp"))
        return text_copy("/tmp");
    return cell->namespaces.mount ? view_tmpdir(cell) : path_join(scratch, "tmp");
}
