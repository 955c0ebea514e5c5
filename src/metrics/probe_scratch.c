#include "metrics/probes.h"

#include "base/memory.h"
#include "linux/tree_size.h"
#include "resource/members/members.h"
#include "resource/scratch/scratch.h"

#include <sched.h>
#include <sys/statvfs.h>

static int64_t used_on(const char *path)
{
    struct statvfs status;

    return statvfs(path, &status) < 0
               ? -1
               : (int64_t)((status.f_blocks - status.f_bfree) * status.f_frsize);
}

/* A volume is mounted only in the cell, so it is seen through one of its processes. */
static int64_t used_inside(const struct cell *cell)
{
    AUTO_PIDS struct pids pids = {0};

    members_list(cell, NULL, &pids);
    for (size_t i = 0; i < pids.count; i++) {
        if (process_namespace(pids.items[i], "mnt") != cell->namespaces.mount)
            continue;
        STRINGS_EACH (dir, &cell->namespaces.dirs) {
            AUTO_FREE char *path = text_format("/proc/%d/root%s", pids.items[i], dir);

            if (!text_equal(dir, SHM))
                return used_on(path);
        }
    }
    return -1;
}

void probe_scratch(const struct cell *cell, struct usage *usage)
{
    AUTO_FREE char *path = scratch_path(cell);
    int64_t *used = &usage->of[FIGURE_SCRATCH];
    struct tree_size size = {0};
    progress_count progress = 0;

    if (cell->hold.since) {
        *used = cell->hold.bytes;
    } else if (!scratch_is_visible(cell)) {
        *used = cell_is_closed(cell) ? cell->limits.scratch : used_inside(cell);
    } else if (cell->limits.scratch) {
        *used = used_on(path);
    } else if (unshare(CLONE_FS) == 0) {
        /* Files come and go under it, so a walk that missed some still counts. */
        tree_measure(path, &size, &progress);
        *used = size.allocated;
    }
}
