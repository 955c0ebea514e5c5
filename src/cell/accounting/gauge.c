#include "cell/accounting/gauge.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/units.h"
#include "cell/steps/step.h"
#include "linux/event.h"
#include "linux/shared.h"
#include "linux/tree_size.h"
#include "resource/cgroup/cgroup.h"
#include "resource/scratch/scratch.h"

#include <fcntl.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/statvfs.h>
#include <unistd.h>

struct reading {
    struct gauge *gauge; /* shared with the step */
    bool trims;
};

static void trim(const char *folder)
{
    AUTO_CLOSE int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    if (fd >= 0 && syncfs(fd) == 0)
        ioctl(fd, FITRIM, &(struct fstrim_range){.len = UINT64_MAX});
}

/* In a project with a quota, statvfs gives the project's figures. */
static int read_in_cell(const struct cell *cell, const struct step *step)
{
    const struct reading *reading = step->context;
    struct gauge *gauge = reading->gauge;
    AUTO_FREE char *scratch = scratch_path(cell);
    const char *folder = cell->namespaces.mount ? NULL : scratch;
    struct statvfs status;

    STRINGS_EACH (dir, &cell->namespaces.dirs)
        if (!folder && !text_equal(dir, SHM))
            folder = dir;
    if (folder && reading->trims)
        trim(folder);
    if (!folder || statvfs(folder, &status) < 0)
        return 1;
    /* A write is refused a little before the very last block. */
    int64_t slack = MIN(MAX(cell->limits.scratch / 100, MIB), cell->limits.scratch / 8);
    gauge->used = (int64_t)((status.f_blocks - status.f_bfree) * status.f_frsize);
    gauge->full = (int64_t)(status.f_bavail * status.f_frsize) <= slack ||
                  (status.f_files && !status.f_ffree);
    return 0;
}

static struct gauge take_reading(struct cell *cell, bool trims)
{
    struct gauge gauge = {.used = -1};
    const struct reading reading = {
        cell->limits.scratch && !cell->rebooted ? shared_new(sizeof gauge) : NULL, trims};
    struct child child = {0};
    struct step step = {.leaf = ASIDE,
                        .body = read_in_cell,
                        .context = &reading,
                        .child = &child,
                        .part_of_teardown = true,
                        .keeps_rights = true};

    if (!reading.gauge)
        return gauge;
    if (step_spawn(cell, &step) == 0) {
        step_release(&step);
        if (event_wait_child(&child,
                             clock_now() + (trims ? cell->staging.timeout : cell->kill_timeout)) &&
            child.status == 0)
            gauge = *reading.gauge;
        child_abandon(&child);
    }
    step_close(cell, &step);
    shared_free(reading.gauge, sizeof gauge);
    return gauge;
}

struct gauge gauge_read(struct cell *cell)
{
    return take_reading(cell, false);
}

struct gauge gauge_trim_and_read(struct cell *cell)
{
    return take_reading(cell, true);
}

struct walk {
    const char *path;
    struct tree_size *size; /* shared with the errand */
};

static int walk_scratch(const void *context, progress_count *progress)
{
    const struct walk *walk = context;

    return tree_measure(walk->path, walk->size, progress);
}

int64_t gauge_measure(struct cell *cell)
{
    if (cell->limits.scratch || !scratch_is_visible(cell))
        return gauge_read(cell).used;

    AUTO_FREE char *path = scratch_path(cell);
    const struct walk walk = {path, shared_new(sizeof *walk.size)};

    if (!walk.size)
        return -1;

    int result = errand_run(&(struct errand){"measuring its scratch", walk_scratch, &walk, SECOND});
    int64_t bytes = result < 0 ? -1 : walk.size->allocated;

    shared_free(walk.size, sizeof *walk.size);
    return bytes;
}
