#include "resource/cgroup/tree.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/path.h"
#include "linux/event.h"
#include "linux/mountinfo.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A process in uninterruptible sleep never freezes. It cannot fork either. */
enum {
    FREEZE_PATIENCE = 250
};

int cgroup_in_each_hierarchy(const char *relative, struct strings *paths)
{
    AUTO_FREE char *mounts = file_read("/proc/self/mountinfo");
    struct mount_entry mount;

    if (!mounts)
        return -1;
    for (char *cursor = mounts; mountinfo_next(&cursor, &mount);) {
        const char *rest = path_within(relative, mount.root);

        if (rest && text_has_word("cgroup cgroup2", " ", mount.type))
            strings_add(paths, path_join(mount.point, rest));
    }
    return 0;
}

int cgroup_list_tree(const char *top, struct strings *paths)
{
    struct stat status;

    if (!top)
        return 0;
    strings_add(paths, text_copy(top));
    for (size_t i = 0; i < paths->count; i++) {
        AUTO_STRINGS struct strings children = {0};

        /* A cgroup has some sixty files, but its link count tells that none is a folder. */
        if (stat(paths->items[i], &status) == 0 && status.st_nlink == 2)
            continue;
        if (folder_list(paths->items[i], true, &children) < 0 && error_code() != ENOENT)
            return -1;
        STRINGS_EACH (child, &children)
            strings_add(paths, path_join(paths->items[i], child));
    }
    return 0;
}

int cgroup_remove_tree(const char *top)
{
    AUTO_STRINGS struct strings paths = {0};

    if (!top || rmdir(top) == 0 || errno == ENOENT)
        return 0;
    if (cgroup_list_tree(top, &paths) < 0)
        return -1;
    for (size_t i = paths.count; i-- > 0;)
        if (rmdir(paths.items[i]) < 0 && errno != ENOENT)
            return fail_errno("cannot remove the cgroup %s", paths.items[i]);
    return 0;
}

static int add_processes(const char *cgroup, struct pids *pids)
{
    AUTO_FREE char *text = file_read_in(cgroup, "cgroup.procs");

    /* The processes of a threaded cgroup are listed in an ancestor. */
    if (!text)
        return error_code() == ENOENT || error_code() == ENODEV || error_code() == ENOTSUP ? 0 : -1;
    for (char *at = text, *end = NULL;; at = end) {
        long pid = strtol(at, &end, 10);

        if (end == at)
            return 0;
        if (pid > 0) /* 0 stands for one outside our PID namespace */
            pids_add(pids, (pid_t)pid);
    }
}

int cgroup_tree_processes(const char *top, struct pids *pids)
{
    AUTO_STRINGS struct strings cgroups = {0};

    if (cgroup_list_tree(top, &cgroups) < 0)
        return -1;
    STRINGS_EACH (cgroup, &cgroups)
        if (add_processes(cgroup, pids) < 0)
            return -1;
    return 0;
}

static void await_text(const char *cgroup, const char *file, const char *wanted)
{
    struct retry retry = retry_until(clock_now() + FREEZE_PATIENCE);

    do {
        AUTO_FREE char *text = file_read_in(cgroup, file);

        if (!text || strstr(text, wanted))
            return;
    } while (retry_wait(&retry));
}

bool cgroup_tree_freeze(const char *cgroup)
{
    if (!cgroup)
        return false;
    if (file_write_in(cgroup, "freezer.state", "FROZEN") == 0)
        await_text(cgroup, "freezer.state", "FROZEN");
    else if (file_write_in(cgroup, "cgroup.freeze", "1") == 0)
        await_text(cgroup, "cgroup.events", "frozen 1");
    else
        return false;
    return true;
}

void cgroup_tree_thaw(const char *top)
{
    AUTO_STRINGS struct strings cgroups = {0};

    cgroup_list_tree(top, &cgroups);
    STRINGS_EACH (cgroup, &cgroups)
        if (file_write_in(cgroup, "freezer.state", "THAWED") < 0)
            file_write_in(cgroup, "cgroup.freeze", "0");
}

int cgroup_pass_controllers_on(const char *cgroup)
{
    static const char *const wanted[] = {"memory", "cpu", "pids", "cpuset", "io"};
    AUTO_FREE char *enabled = file_read_in(cgroup, "cgroup.subtree_control");

    if (!enabled)
        return -1;
    for (size_t i = 0; i < LENGTH(wanted); i++) {
        AUTO_FREE char *request = text_format("+%s", wanted[i]);

        /* One that is missing is an error only where a limit needs it. */
        if (!text_has_word(enabled, " \n", wanted[i]))
            file_write_in(cgroup, "cgroup.subtree_control", request);
    }
    return 0;
}
