#include "resource/cgroup/adopted.h"

#include "base/clock.h"
#include "base/memory.h"
#include "linux/event.h"
#include "record/record.h"
#include "resource/cgroup/cgroup.h"
#include "resource/resource.h"
#include "slurm/job_cgroup.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

char *adopted_item(const char *path)
{
    struct stat status;

    return stat(path, &status) < 0
               ? NULL
               : text_format("%llu %s", (unsigned long long)status.st_ino, path);
}

static struct strings existing_items(const struct cell *cell)
{
    AUTO_STRINGS struct strings paths = {0};
    struct strings items = {0};

    if (cell->slurm.cgroup)
        job_cgroup_in_each_hierarchy(cell->slurm.cgroup, &paths);
    STRINGS_EACH (path, &paths) {
        char *item = adopted_item(path);

        if (item)
            strings_add(&items, item);
    }
    return items;
}

void adopted_note(struct cell *cell)
{
    AUTO_STRINGS struct strings items = existing_items(cell);

    STRINGS_EACH (item, &items)
        if (record_add(cell, &cell->slurm.adopted, item) < 0)
            strings_add(&cell->slurm.adopted, text_copy(item));
    if (items.count)
        record_refresh(cell);
}

void adopted_assume(struct cell *cell)
{
    if (!cell->slurm.adopted.count)
        cell->slurm.adopted = existing_items(cell);
}

struct strings adopted_paths(const struct cell *cell)
{
    struct strings paths = {0};

    if (!cell->slurm.adopted.count || (cell->local.record_fd >= 0 && record_has_successor(cell)))
        return paths;
    STRINGS_EACH (item, &cell->slurm.adopted) {
        const char *path = strchr(item, '/');
        AUTO_FREE char *now = path ? adopted_item(path) : NULL;

        if (text_equal(now, item))
            strings_add(&paths, text_copy(path));
    }
    return paths;
}

/* A slurmstepd that is still inside is about to do this itself. */
static int remove_all(const struct cell *cell)
{
    AUTO_STRINGS struct strings paths = adopted_paths(cell);

    STRINGS_EACH (path, &paths)
        if (cgroup_has_slurm_daemon(path))
            return fail_with(EBUSY, "a slurmstepd is still in the cgroup %s", path);
    STRINGS_EACH (path, &paths) {
        if (cgroup_remove_tree(path) < 0)
            return -1;
        job_cgroup_tidy_parent(path);
    }
    return 0;
}

static int release(struct cell *cell)
{
    for (struct retry retry = retry_until(clock_now() + cell->kill_timeout);
         !cell->slurm.superseded && remove_all(cell) < 0;)
        if (error_code() != EBUSY || !retry_wait(&retry))
            return -1;
    return 0;
}

const struct resource adopted_resource = {NULL, NULL, release, .is_slow = true};
