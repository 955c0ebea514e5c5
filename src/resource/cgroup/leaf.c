/* Puts a step into its own leaf of the cell's cgroups. */
#include "resource/cgroup/cgroup.h"

#include "base/file.h"
#include "base/memory.h"
#include "linux/child.h"
#include "resource/cgroup/systemd.h"

#include <fcntl.h>

/* Version 1 lets processes sit in the cell's own cgroup. Each leaf costs launch time, so a step has
 * only those by which it is measured or killed apart from its cell. */
static bool has_leaf(enum hierarchy hierarchy, const char *leaf)
{
    /* Its limit does not reach a child. */
    if (hierarchy == HIERARCHY_IO && !text_equal(leaf, ASIDE))
        return false;
    /* cpu and cpuacct are most often one mount, and the step would be moved out of its leaf. */
    if (text_after(leaf, EXEC_LEAF_PREFIX))
        return hierarchy == HIERARCHY_UNIFIED || hierarchy == HIERARCHY_CPUACCT ||
               hierarchy == HIERARCHY_CPU || hierarchy == HIERARCHY_MEMORY;
    return hierarchy == HIERARCHY_UNIFIED || !text_equal(leaf, JOB_LEAF);
}

static char *step_path(const struct cell *cell, enum hierarchy hierarchy, const char *leaf)
{
    /* A new cpuset would take no process. */
    if (hierarchy == HIERARCHY_CPUSET && text_equal(leaf, ASIDE))
        return NULL;
    return cgroup_path(cell, hierarchy, has_leaf(hierarchy, leaf) ? leaf : NULL);
}

int cgroup_make_leaf(const struct cell *cell, const char *leaf)
{
    AUTO_FREE char *unified = cgroup_path(cell, HIERARCHY_UNIFIED, NULL);

    /* Where this fails, a step's own peak memory is unknown. */
    if (unified && !cell->cgroups.parents[HIERARCHY_MEMORY] && text_after(leaf, STEP_LEAF_PREFIX))
        file_write_in(unified, "cgroup.subtree_control", "+memory");
    for (enum hierarchy hierarchy = 0; hierarchy < HIERARCHY_COUNT; hierarchy++) {
        AUTO_FREE char *path = step_path(cell, hierarchy, leaf);
        if (path && has_leaf(hierarchy, leaf) && folder_make(path, 0755) < 0)
            return -1;
    }
    return 0;
}

pid_t cgroup_fork(const struct cell *cell, const char *leaf, bool *born_inside)
{
    AUTO_FREE char *path = cgroup_path(cell, HIERARCHY_UNIFIED, leaf);
    AUTO_CLOSE int fd = path ? open(path, O_PATH | O_DIRECTORY | O_CLOEXEC) : -1;
    pid_t pid = fd >= 0 ? child_fork_into(fd) : -1;

    *born_inside = pid >= 0;
    return *born_inside ? pid : child_fork();
}

static int join_unified(const struct cell *cell, const char *path)
{
    if (file_write_in(path, "cgroup.procs", "0") == 0)
        return 0;
    return cell->cgroups.unit && error_code() == EACCES ? systemd_attach_self(&cell->cgroups, path)
                                                        : -1;
}

int cgroup_join(const struct cell *cell, const char *leaf, bool born_inside)
{
    for (enum hierarchy hierarchy = 0; hierarchy < HIERARCHY_COUNT; hierarchy++) {
        AUTO_FREE char *path = step_path(cell, hierarchy, leaf);

        if (!path || (hierarchy == HIERARCHY_UNIFIED && born_inside))
            continue;
        /* `tasks` moves one thread, and so avoids the node-wide lock of `cgroup.procs`. */
        if (hierarchy == HIERARCHY_UNIFIED ? join_unified(cell, path) < 0
                                           : file_write_in(path, "tasks", "0") < 0)
            return -1;
    }
    return 0;
}
