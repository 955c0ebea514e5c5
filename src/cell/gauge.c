#include "cell/gauge.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/units.h"
#include "cell/step.h"
#include "linux/event.h"
#include "linux/shared.h"
#include "resource/cgroup/cgroup.h"
#include "resource/scratch/scratch.h"

#include <sys/param.h>
#include <sys/statvfs.h>

struct reading {
    struct gauge *gauge; /* shared with the step */
};

/* In a project with a quota, statvfs gives the project's figures. */
static int read_in_cell(const struct cell *cell, const struct step *step)
{
    struct gauge *gauge = ((const struct reading *)step->context)->gauge;
    AUTO_FREE char *scratch = scratch_path(cell);
    const char *folder = cell->mount_namespace ? NULL : scratch;
    struct statvfs status;

    STRINGS_EACH (dir, &cell->dirs)
        if (!folder && !text_equal(dir, SHM))
            folder = dir;
    if (!folder || statvfs(folder, &status) < 0)
        return 1;
    /* A write is refused a little before the very last block. */
    int64_t slack = MIN(MAX(cell->limits.scratch / 100, MIB), cell->limits.scratch / 8);
    gauge->used = (int64_t)((status.f_blocks - status.f_bfree) * status.f_frsize);
    gauge->full = (int64_t)(status.f_bavail * status.f_frsize) <= slack ||
                  (status.f_files && !status.f_ffree);
    return 0;
}

struct gauge gauge_read(struct cell *cell)
{
    struct gauge gauge = {.used = -1};
    const struct reading reading = {
        cell->limits.scratch && !cell->rebooted ? shared_new(sizeof gauge) : NULL};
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
        if (event_wait_child(&child, clock_now() + cell->kill_timeout) && child.status == 0)
            gauge = *reading.gauge;
        child_abandon(&child);
    }
    step_close(cell, &step);
    shared_free(reading.gauge, sizeof gauge);
    return gauge;
}
