#include "resource/cgroup/cgroup.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/path.h"
#include "linux/event.h"
#include "resource/cgroup/systemd.h"
#include "resource/resource.h"

#include <sys/stat.h>
#include <unistd.h>

char *cgroup_path(const struct cell *cell, enum hierarchy hierarchy, const char *leaf)
{
    const char *parent = cell->cgroup_parents[hierarchy];

    if (!parent)
        return NULL;
    return text_format("%s/jobcell-%s%s%s", parent, cell->local.name,
                       leaf && !text_equal(leaf, ASIDE) ? "/" : "", leaf ? leaf : "");
}

enum hierarchy cgroup_home(const struct cell *cell, enum hierarchy controller)
{
    return cell->cgroup_parents[controller] ? controller : HIERARCHY_UNIFIED;
}

bool cgroup_tracks(const struct cell *cell)
{
    return cell->cgroup_parents[HIERARCHY_UNIFIED] || cell->cgroup_parents[HIERARCHY_FREEZER] ||
           cell->slurm.adopted.count;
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

int cgroup_remove(const struct cell *cell, const char *leaf)
{
    int result = 0;

    for (enum hierarchy hierarchy = 0; hierarchy < HIERARCHY_COUNT; hierarchy++) {
        AUTO_FREE char *path = cgroup_path(cell, hierarchy, leaf);

        if (cgroup_remove_tree(path) < 0)
            result = -1;
    }
    return result;
}

static int acquire(struct cell *cell)
{
    if (cgroup_place(cell) < 0)
        return -1;
    for (enum hierarchy hierarchy = 0; hierarchy < HIERARCHY_COUNT; hierarchy++) {
        AUTO_FREE char *path = cgroup_path(cell, hierarchy, NULL);

        if (path && folder_make(path, 0755) < 0)
            return -1;
    }
    return cgroup_apply_limits(cell);
}

static int release(struct cell *cell)
{
    AUTO_FREE char *job = cgroup_path(cell, HIERARCHY_UNIFIED, JOB_LEAF);

    /* Usually that is all, and saves a search. */
    if (job)
        rmdir(job);
    /* A process leaves the cgroup's list a moment before it stops counting as a user. */
    for (struct retry retry = retry_until(clock_now() + cell->kill_timeout);
         cgroup_remove(cell, NULL) < 0 || (cell->has_aside && cgroup_remove(cell, ASIDE) < 0);)
        if (error_code() != EBUSY || !retry_wait(&retry))
            return -1;
    return systemd_release_scope(cell);
}

const struct resource cgroup_resource = {"cgroups", acquire, release};
