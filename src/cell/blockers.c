#include "cell/blockers.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/path.h"
#include "linux/errand.h"
#include "linux/mount.h"
#include "linux/mountinfo.h"
#include "linux/project.h"
#include "linux/shared.h"
#include "resource/cgroup/cgroup.h"
#include "resource/members/members.h"
#include "resource/namespace/namespace.h"
#include "resource/scratch/scratch.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

struct search {
    const struct cell *cell;
    struct holders *holders; /* shared with the errand */
    pid_t asker;
    dev_t device;               /* of its volume, or 0 */
    const char *namespace_link; /* how a descriptor of the mount namespace shows, or NULL */
};

static void add(const struct search *search, pid_t pid, const char *reason, const char *path)
{
    struct holders *holders = search->holders;
    struct process_status status = {0};

    if (holders->count == LENGTH(holders->items) || (pid && process_status(pid, &status) < 0))
        return;

    struct holder *holder = &holders->items[holders->count];

    *holder = (struct holder){.pid = pid, .reason = reason};
    snprintf(holder->command, sizeof holder->command, "%s", status.command);
    snprintf(holder->path, sizeof holder->path, "%.255s", path);
    holders->count++;
}

/* By name and not by stat, which would hang with the file system. The name is unique. */
static bool is_in_scratch(const struct search *search, const char *path)
{
    AUTO_FREE char *part = text_format("/%s/%s", search->cell->node, search->cell->local.name);
    const char *found = strstr(path, part);

    return found && strchr("/. ", found[strlen(part)]) &&
           !path_within(path, search->cell->state_dir);
}

/* A file that was opened through the cell's own mounts shows under the cell's name for it. */
static bool is_on_volume(const struct search *search, const char *link)
{
    struct statx status;

    if (search->cell->project)
        return project_of_deleted(link) == search->cell->project;

    return search->device && statx(AT_FDCWD, link, AT_STATX_DONT_SYNC, 0, &status) == 0 &&
           makedev(status.stx_dev_major, status.stx_dev_minor) == search->device;
}

static bool check_link(const struct search *search, pid_t pid, const char *link, const char *reason)
{
    AUTO_FREE char *path = path_join(process_folder(pid).text, link);
    char target[PATH_MAX] = "";

    if (readlink(path, target, sizeof target - 1) < 0)
        return false;
    if (text_equal(target, search->namespace_link))
        reason = "namespace";
    else if (!is_in_scratch(search, target) && !is_on_volume(search, path))
        return false;
    add(search, pid, reason, target);
    return true;
}

static void check_descriptors(const struct search *search, pid_t pid)
{
    AUTO_FREE char *folder = path_join(process_folder(pid).text, "fd");
    AUTO_STRINGS struct strings fds = {0};

    folder_list(folder, false, &fds);
    STRINGS_EACH (fd, &fds) {
        AUTO_FREE char *link = path_join("fd", fd);

        if (check_link(search, pid, link, "open file"))
            return;
    }
}

static void check_mappings(const struct search *search, pid_t pid)
{
    AUTO_FREE char *maps = file_read_in(process_folder(pid).text, "maps");
    AUTO_FREE char *device =
        text_format(" %02x:%02x ", major(search->device), minor(search->device));
    char *rest = maps;

    for (const char *line = strsep(&rest, "\n"); line; line = strsep(&rest, "\n")) {
        const char *path = strchr(line, '/');

        if (path && ((search->device && strstr(line, device)) ||
                     (strstr(path, search->cell->local.name) && is_in_scratch(search, path)))) {
            add(search, pid, "mapping", path);
            return;
        }
    }
}

static void check_mounts(const struct search *search)
{
    AUTO_FREE char *mounts = file_read("/proc/self/mountinfo");
    struct mount_entry mount;

    for (char *cursor = mounts; mountinfo_next(&cursor, &mount);)
        if (is_in_scratch(search, mount.point) || is_in_scratch(search, mount.root))
            add(search, 0, "mount", mount.point);
}

static void check_member(const struct search *search, pid_t pid)
{
    AUTO_FREE char *channel = file_read_in(process_folder(pid).text, "wchan");
    struct process_status status;

    if (process_status(pid, &status) < 0)
        return;
    if (status.state == 'D')
        add(search, pid, "uninterruptible sleep", channel && *channel != '0' ? channel : "");
    else
        add(search, pid, "still running", "");
}

static int search_node(const void *context, progress_count *progress)
{
    const struct search *search = context;
    const struct cell *cell = search->cell;
    AUTO_PIDS struct pids members = {0};
    AUTO_PIDS struct pids all = {0};

    members_list(cell, NULL, &members);
    if (cell->has_aside)
        members_list(cell, ASIDE, &members);
    if (process_ref_alive(cell->straggler))
        pids_add(&members, (pid_t)cell->straggler.pid);
    pids_sort(&members);
    for (size_t i = 0; i < members.count; i++)
        check_member(search, members.items[i]);
    check_mounts(search);
    process_list_all(&all);
    for (size_t i = 0; i < all.count; i++, ++*progress) {
        pid_t pid = all.items[i];

        if (pid == getpid() || pid == search->asker || pid == cell->holder.pid ||
            pid == cell->warden.pid || pids_contain(&members, pid))
            continue;
        if (namespace_has_process(cell, pid))
            add(search, pid, "namespace", "");
        check_link(search, pid, "cwd", "cwd");
        check_descriptors(search, pid);
        check_mappings(search, pid);
    }
    return 0;
}

void holders_find(const struct cell *cell, struct holders *holders)
{
    /* Once the namespace is gone, its number is another's. */
    AUTO_FREE char *link = mount_namespace_exists(cell->mount_namespace_id) > 0
                               ? text_format("mnt:[%" PRId64 "]", cell->mount_namespace)
                               : NULL;
    const struct search search = {cell, shared_new(sizeof *holders), getpid(), scratch_device(cell),
                                  link};

    holders->count = 0;
    if (!search.holders)
        return;
    /* Reading about a process can block for as long as that process is stuck. */
    errand_run(&(struct errand){.what = "looking for holders",
                                .work = search_node,
                                .context = &search,
                                .patience = SECOND});
    *holders = *search.holders;
    shared_free(search.holders, sizeof *holders);
}

char *holder_describe(const struct holder *holder)
{
    if (!holder->pid)
        return text_format("%s %s", holder->reason, holder->path);
    return text_format("%s (pid %d): %s%s%s", holder->command, holder->pid, holder->reason,
                       *holder->path ? " " : "", holder->path);
}

void holders_blame(const struct cell *cell)
{
    struct error cause = *error_current();
    struct holders holders;

    holders_find(cell, &holders);
    *error_current() = cause;
    for (size_t i = 0; i < holders.count && i < 3; i++) {
        AUTO_FREE char *description = holder_describe(&holders.items[i]);

        error_advise("held by %s", description);
    }
}
