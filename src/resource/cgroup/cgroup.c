#include "resource/cgroup/cgroup.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/path.h"
#include "linux/event.h"
#include "resource/cgroup/systemd.h"
#include "resource/cgroup/tree.h"

#include <unistd.h>

char *cgroup_path(const struct cell *cell, enum hierarchy hierarchy, const char *leaf)
{
    const char *parent = cell->cgroups.parents[hierarchy];

    if (!parent)
        return NULL;
    return text_format("%s/jobcell-%s%s%s", parent, cell->name,
                       leaf && !text_equal(leaf, ASIDE) ? "/" : "", leaf ? leaf : "");
}

enum hierarchy cgroup_home(const struct cgroups *cgroups, enum hierarchy controller)
{
    return cgroups->parents[controller] ? controller : HIERARCHY_UNIFIED;
}

bool cgroup_tracks(const struct cell *cell)
{
    return cell->cgroups.parents[HIERARCHY_UNIFIED] || cell->cgroups.parents[HIERARCHY_FREEZER] ||
           cell->adoption.items.count;
}

int cgroup_remove(const struct cell *cell, const char *leaf)
{
    int result = 0;

    /* Last first: see nested.c. */
    for (enum hierarchy hierarchy = HIERARCHY_COUNT; hierarchy-- > 0;) {
        AUTO_FREE char *path = cgroup_path(cell, hierarchy, leaf);

        if (cgroup_remove_tree(path) < 0)
            result = -1;
    }
    return result;
}

static int acquire(struct cell *cell)
{
    AUTO_CLOSE int lock = -1;

    if (cgroup_place(cell, &lock) < 0)
        return -1;
    for (enum hierarchy hierarchy = 0; hierarchy < HIERARCHY_COUNT; hierarchy++) {
        AUTO_FREE char *path = cgroup_path(cell, hierarchy, NULL);

        if (path && folder_make(path, 0755) < 0)
            return -1;
    }
    return cgroup_apply_limits(cell);
}

static int release(struct cell *cell, const struct teardown *teardown)
{
    AUTO_FREE char *job = cgroup_path(cell, HIERARCHY_UNIFIED, JOB_LEAF);

    (void)teardown;
    /* Usually that is all, and saves a search. */
    if (job)
        rmdir(job);
    /* A process leaves the cgroup's list a moment before it stops counting as a user. */
    for (struct retry retry = retry_until(clock_now() + cell->kill_timeout);
         cgroup_remove_nested(cell) < 0 || cgroup_remove(cell, NULL) < 0 ||
         (cell->cgroups.has_aside && cgroup_remove(cell, ASIDE) < 0);)
        if (error_code() != EBUSY || !retry_wait(&retry))
            return -1;
    return systemd_release_scope(cell);
}

const struct resource cgroup_resource = {"cgroups", acquire, release};
