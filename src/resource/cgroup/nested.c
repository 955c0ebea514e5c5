/* A cell that a job makes has its record inside the job's cell, and loses it with that. On version
 * 1 it may use hierarchies that the outer cell does not, where its cgroups are beneath nothing that
 * the outer one removes. But each cell first makes, and last removes, the cgroup that tracks its
 * processes, and that is beneath the outer's. So its name can be found there. */
#include "resource/cgroup/cgroup.h"

#include "base/memory.h"
#include "base/path.h"
#include "resource/cgroup/layout.h"
#include "resource/cgroup/tree.h"

#include <fnmatch.h>

static int list_names(const struct cell *cell, enum hierarchy hierarchy, struct strings *names)
{
    AUTO_FREE char *top = cgroup_path(cell, hierarchy, NULL);
    AUTO_STRINGS struct strings paths = {0};

    if (cgroup_list_tree(top, &paths) < 0)
        return -1;
    for (size_t i = 1; i < paths.count; i++)
        if (fnmatch("jobcell-*@*", path_name(paths.items[i]), 0) == 0)
            strings_add(names, text_copy(path_name(paths.items[i])));
    return 0;
}

static int remove_named(const char *top, const struct strings *names)
{
    AUTO_STRINGS struct strings paths = {0};

    if (cgroup_list_tree(top, &paths) < 0)
        return -1;
    STRINGS_EACH (path, &paths)
        if (strings_contain(names, path_name(path)) && cgroup_remove_tree(path) < 0)
            return -1;
    return 0;
}

int cgroup_remove_nested(const struct cell *cell)
{
    __attribute__((cleanup(layout_free))) struct layout layout = {0};
    AUTO_STRINGS struct strings names = {0};

    if (list_names(cell, cgroup_home(&cell->cgroups, HIERARCHY_FREEZER), &names) < 0)
        return -1;
    if (!names.count)
        return 0;
    if (layout_read("/proc/self", &layout) < 0)
        return -1;
    for (enum hierarchy hierarchy = 0; hierarchy < HIERARCHY_COUNT; hierarchy++)
        if (!cell->cgroups.parents[hierarchy] && remove_named(layout.mounts[hierarchy], &names) < 0)
            return -1;
    return 0;
}
