/* Finds, freezes and kills the processes in a cell's cgroups. */
#include "resource/cgroup/cgroup.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/path.h"
#include "linux/event.h"
#include "resource/cgroup/adopted.h"
#include "slurm/stepd.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A process in uninterruptible sleep never freezes. It cannot fork either. */
enum {
    FREEZE_PATIENCE = 250
};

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

static int add_tree(const char *top, struct pids *pids)
{
    AUTO_STRINGS struct strings cgroups = {0};

    if (cgroup_list_tree(top, &cgroups) < 0)
        return -1;
    STRINGS_EACH (cgroup, &cgroups)
        if (add_processes(cgroup, pids) < 0)
            return -1;
    return 0;
}

/* They belong to the whole cell, and to none of its steps. */
static struct strings adopted_for(const struct cell *cell, const char *leaf)
{
    return leaf ? (struct strings){0} : adopted_paths(cell);
}

static int add_adopted(const struct cell *cell, const char *leaf, struct pids *pids)
{
    AUTO_STRINGS struct strings tops = adopted_for(cell, leaf);
    AUTO_PIDS struct pids found = {0};

    STRINGS_EACH (top, &tops)
        if (add_tree(top, &found) < 0)
            return -1;
    pids_sort(&found);
    for (size_t i = 0; i < found.count; i++)
        if (found.items[i] != getpid() && !slurm_is_daemon(found.items[i], "slurmstepd"))
            pids_add(pids, found.items[i]);
    return 0;
}

bool cgroup_has_slurm_daemon(const char *top)
{
    AUTO_PIDS struct pids found = {0};

    add_tree(top, &found);
    for (size_t i = 0; i < found.count; i++)
        if (slurm_is_daemon(found.items[i], "slurmstepd"))
            return true;
    return false;
}

int cgroup_list_processes(const struct cell *cell, const char *leaf, struct pids *pids)
{
    /* A process that root has moved out of one hierarchy is still found in the others. */
    for (enum hierarchy hierarchy = 0; hierarchy < HIERARCHY_COUNT; hierarchy++) {
        AUTO_FREE char *top = cgroup_path(cell, hierarchy, leaf);

        bool is_empty = top && hierarchy == HIERARCHY_UNIFIED &&
                        file_read_number(top, "cgroup.events", "populated") == 0;

        if (!is_empty && add_tree(top, pids) < 0)
            return -1;
    }
    if (add_adopted(cell, leaf, pids) < 0)
        return -1;
    pids_sort(pids);
    return 0;
}

bool cgroup_kill(const struct cell *cell, const char *leaf)
{
    AUTO_FREE char *cgroup = cgroup_path(cell, HIERARCHY_UNIFIED, leaf);

    return cgroup && file_write_in(cgroup, "cgroup.kill", "1") == 0 &&
           (leaf || !cell->slurm.adopted.count);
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

/* On either version. */
static bool freeze(const char *cgroup)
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

void cgroup_freeze(const struct cell *cell, const char *leaf)
{
    AUTO_FREE char *freezer = cgroup_path(cell, HIERARCHY_FREEZER, leaf);
    AUTO_FREE char *unified = cgroup_path(cell, HIERARCHY_UNIFIED, leaf);
    AUTO_STRINGS struct strings adopted = adopted_for(cell, leaf);

    if (!freeze(freezer))
        freeze(unified);
    STRINGS_EACH (top, &adopted)
        if (!cgroup_has_slurm_daemon(top))
            freeze(top);
}

static void thaw_tree(const char *top)
{
    AUTO_STRINGS struct strings cgroups = {0};

    cgroup_list_tree(top, &cgroups);
    STRINGS_EACH (cgroup, &cgroups)
        if (file_write_in(cgroup, "freezer.state", "THAWED") < 0)
            file_write_in(cgroup, "cgroup.freeze", "0");
}

void cgroup_thaw(const struct cell *cell, const char *leaf)
{
    AUTO_FREE char *freezer = cgroup_path(cell, HIERARCHY_FREEZER, leaf);
    AUTO_FREE char *unified = cgroup_path(cell, HIERARCHY_UNIFIED, leaf);
    AUTO_STRINGS struct strings adopted = adopted_for(cell, leaf);

    thaw_tree(freezer);
    thaw_tree(unified);
    STRINGS_EACH (top, &adopted)
        thaw_tree(top);
}

int cgroup_watch(const struct cell *cell, const char *leaf)
{
    AUTO_FREE char *cgroup = cgroup_path(cell, HIERARCHY_UNIFIED, leaf);
    AUTO_FREE char *path = cgroup ? path_join(cgroup, "cgroup.events") : NULL;
    AUTO_CLOSE int fd = path ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    /* Reading is what arms the watch. */
    AUTO_FREE char *events = fd >= 0 ? file_read_fd(fd, path, 4096, NULL) : NULL;

    return events && strstr(events, "populated 1") ? TAKE_FD(fd) : -1;
}
