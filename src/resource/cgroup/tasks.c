/* Finds, freezes and kills the processes in a cell's cgroups. */
#include "resource/cgroup/cgroup.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/path.h"
#include "resource/cgroup/adopted.h"
#include "resource/cgroup/tree.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

/* They belong to the whole cell, and to none of its steps. */
static bool includes_adopted(const struct cell *cell, const char *leaf)
{
    return !leaf && adopted_are_ours(cell);
}

int cgroup_list_processes(const struct cell *cell, const char *leaf, struct pids *pids)
{
    /* A process that root has moved out of one hierarchy is still found in the others. */
    for (enum hierarchy hierarchy = 0; hierarchy < HIERARCHY_COUNT; hierarchy++) {
        AUTO_FREE char *top = cgroup_path(cell, hierarchy, leaf);

        bool is_empty = top && hierarchy == HIERARCHY_UNIFIED &&
                        file_read_number(top, "cgroup.events", "populated") == 0;

        if (!is_empty && cgroup_tree_processes(top, pids) < 0)
            return -1;
    }
    if (includes_adopted(cell, leaf) && adoption_list_processes(&cell->adoption, pids) < 0)
        return -1;
    pids_sort(pids);
    return 0;
}

bool cgroup_kill(const struct cell *cell, const char *leaf)
{
    AUTO_FREE char *cgroup = cgroup_path(cell, HIERARCHY_UNIFIED, leaf);

    return cgroup && file_write_in(cgroup, "cgroup.kill", "1") == 0 &&
           (leaf || !cell->adoption.items.count);
}

bool cgroup_freeze(const struct cell *cell, const char *leaf)
{
    AUTO_FREE char *freezer = cgroup_path(cell, HIERARCHY_FREEZER, leaf);
    AUTO_FREE char *unified = cgroup_path(cell, HIERARCHY_UNIFIED, leaf);

    bool has_freezer = cgroup_tree_freeze(freezer) || cgroup_tree_freeze(unified);

    if (includes_adopted(cell, leaf))
        adoption_freeze(&cell->adoption);
    return has_freezer;
}

void cgroup_thaw(const struct cell *cell, const char *leaf)
{
    AUTO_FREE char *freezer = cgroup_path(cell, HIERARCHY_FREEZER, leaf);
    AUTO_FREE char *unified = cgroup_path(cell, HIERARCHY_UNIFIED, leaf);

    cgroup_tree_thaw(freezer);
    cgroup_tree_thaw(unified);
    if (includes_adopted(cell, leaf))
        adoption_thaw(&cell->adoption);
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
