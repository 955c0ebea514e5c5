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
    const struct cell *cell;    /* NULL for a folder that is no cell's */
    const struct pids *members; /* then, the processes that should have gone with it */
    const char *tail;           /* the end of the folder's path: /PARENT/NAME */
    struct blockers *blockers;  /* shared with the errand */
    pid_t asker;
    int64_t project;            /* of its quota, or 0 */
    dev_t device;               /* of its volume, or 0 */
    const char *namespace_link; /* how a descriptor of the mount namespace shows, or NULL */
};

static void add(const struct search *search, pid_t pid, const char *reason, const char *path)
{
    struct blockers *blockers = search->blockers;
    struct process_status status = {0};

    if (blockers->count == LENGTH(blockers->items) || (pid && process_status(pid, &status) < 0))
        return;

    struct blocker *blocker = &blockers->items[blockers->count];

    *blocker = (struct blocker){.pid = pid, .reason = reason};
    snprintf(blocker->command, sizeof blocker->command, "%s", status.command);
    snprintf(blocker->path, sizeof blocker->path, "%.255s", path);
    blockers->count++;
}

/* By name and not by stat, which would hang with the file system. The name is unique. */
static bool is_in_scratch(const struct search *search, const char *path)
{
    const char *found = strstr(path, search->tail);

    /* A cell's record has the same tail. */
    return found && strchr("/. ", found[strlen(search->tail)]) &&
           !(search->cell && path_within(path, search->cell->state_dir));
}

/* A file that was opened through the cell's own mounts shows under the cell's name for it. */
static bool is_on_volume(const struct search *search, const char *link)
{
    struct statx status;

    if (search->project)
        return project_of_deleted(link) == search->project;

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

        if (path && ((search->device && strstr(line, device)) || is_in_scratch(search, path))) {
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

static void list_members(const struct search *search, struct pids *members)
{
    const struct cell *cell = search->cell;

    if (!cell) {
        for (size_t i = 0; i < search->members->count; i++)
            pids_add(members, search->members->items[i]);
        return;
    }
    members_list(cell, NULL, members);
    if (cell->cgroups.has_aside)
        members_list(cell, ASIDE, members);
    if (process_ref_alive(cell->scratch.straggler))
        pids_add(members, (pid_t)cell->scratch.straggler.pid);
}

static bool is_one_of_us(const struct search *search, pid_t pid)
{
    const struct cell *cell = search->cell;

    return pid == getpid() || pid == search->asker ||
           (cell && (pid == cell->namespaces.holder.pid || pid == cell->life.warden.pid));
}

static int search_node(const void *context, progress_count *progress)
{
    const struct search *search = context;
    AUTO_PIDS struct pids members = {0};
    AUTO_PIDS struct pids all = {0};

    list_members(search, &members);
    pids_sort(&members);
    for (size_t i = 0; i < members.count; i++)
        check_member(search, members.items[i]);
    check_mounts(search);
    process_list_all(&all);
    for (size_t i = 0; i < all.count; i++, ++*progress) {
        pid_t pid = all.items[i];

        if (is_one_of_us(search, pid) || pids_contain(&members, pid))
            continue;
        if (search->cell && namespace_has_process(search->cell, pid))
            add(search, pid, "namespace", "");
        check_link(search, pid, "cwd", "cwd");
        check_descriptors(search, pid);
        check_mappings(search, pid);
    }
    return 0;
}

static void run_search(struct search *search, struct blockers *blockers)
{
    search->asker = getpid();
    search->blockers = shared_new(sizeof *blockers);
    blockers->count = 0;
    if (!search->blockers)
        return;
    /* Reading about a process can block for as long as that process is stuck. */
    errand_run(&(struct errand){.what = "looking for blockers",
                                .work = search_node,
                                .context = search,
                                .patience = SECOND});
    *blockers = *search->blockers;
    shared_free(search->blockers, sizeof *blockers);
}

void blockers_find(const struct cell *cell, struct blockers *blockers)
{
    /* Once the namespace is gone, its number is another's. */
    AUTO_FREE char *link = mount_namespace_exists(cell->namespaces.mount_id) > 0
                               ? text_format("mnt:[%" PRId64 "]", cell->namespaces.mount)
                               : NULL;
    AUTO_FREE char *tail = text_format("/%s/%s", cell->node, cell->name);
    struct search search = {.cell = cell,
                            .tail = tail,
                            .project = cell->scratch.project,
                            .device = scratch_device(cell),
                            .namespace_link = link};

    run_search(&search, blockers);
}

void blockers_find_in_folder(const char *folder, const struct pids *members,
                             struct blockers *blockers)
{
    AUTO_FREE char *parent = path_parent(folder);
    AUTO_FREE char *tail = text_format("/%s/%s", path_name(parent), path_name(folder));

    run_search(&(struct search){.members = members, .tail = tail}, blockers);
}

char *blocker_describe(const struct blocker *blocker)
{
    if (!blocker->pid)
        return text_format("%s %s", blocker->reason, blocker->path);
    return text_format("%s (pid %d): %s%s%s", blocker->command, blocker->pid, blocker->reason,
                       *blocker->path ? " " : "", blocker->path);
}

void blockers_blame(const struct cell *cell)
{
    struct error cause = *error_current();
    struct blockers blockers;

    blockers_find(cell, &blockers);
    *error_current() = cause;
    for (size_t i = 0; i < blockers.count && i < 3; i++) {
        AUTO_FREE char *description = blocker_describe(&blockers.items[i]);

        error_advise("held by %s", description);
    }
}
