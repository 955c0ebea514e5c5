/* The scratch is the plain folder, in a project of its own with a quota. */
#include "base/clock.h"
#include "base/memory.h"
#include "base/units.h"
#include "linux/event.h"
#include "linux/machine.h"
#include "linux/project.h"
#include "record/record.h"
#include "resource/scratch/backend.h"
#include "resource/scratch/label.h"
#include "resource/scratch/scratch.h"

#include <errno.h>

/* Far above the ids that sites give out by hand. */
#define FIRST_PROJECT (UINT32_C(1) << 30)
#define PROJECTS (UINT32_C(1) << 16)
/* Without a limit on files, empty ones could take all of the disk's inodes. */
#define BYTES_PER_FILE KIB

static int probe(const struct cell *cell, const char *disk)
{
    (void)cell;
    return project_probe(disk);
}

static int64_t taken(const struct cell *cell)
{
    struct project project = {0};

    if (cell->scratch.project)
        project_read(cell->scratch.base, (uint32_t)cell->scratch.project, &project);
    return project.bytes;
}

/* The file system itself is the register: a project is ours if our folder is its only file. Of two
 * that try one id at once, at least the second sees the other's folder, and moves on. */
static int claim(const char *folder, uint32_t id)
{
    struct project project;

    if (project_read(folder, id, &project) < 0)
        return -1;
    if (project.files || project.limited)
        return 0;
    if (project_assign(folder, id) < 0 || project_read(folder, id, &project) < 0)
        return -1;
    return project.files == 1 && !project.limited;
}

static int create(struct cell *cell)
{
    AUTO_FREE char *folder = scratch_path(cell);
    uint32_t start = machine_random();

    for (uint32_t tried = 0; tried < PROJECTS; tried++) {
        uint32_t id = FIRST_PROJECT + (start + tried) % PROJECTS;
        int claimed = claim(folder, id);

        if (claimed < 0)
            return -1;
        if (!claimed)
            continue;
        /* The limit outlives a power cut, so its note must too. */
        cell->scratch.project = id;
        if (record_note(cell, &cell->scratch.project) < 0 ||
            label_note(cell, &cell->scratch.project) < 0 || label_sync(cell) < 0)
            return -1;
        return project_limit(folder, id, cell->limits.scratch,
                             cell->limits.scratch / BYTES_PER_FILE);
    }
    return fail("all %u project ids are in use", PROJECTS);
}

static int lift_limit(const void *context, progress_count *progress)
{
    const struct cell *cell = context;
    struct retry retry = retry_until(clock_now() + 2 * SECOND);
    struct project project;

    /* XFS frees deleted files in the background. */
    for (int64_t files = INT64_MAX;; files = project.files) {
        if (project_read(cell->scratch.base, (uint32_t)cell->scratch.project, &project) < 0)
            return -1;
        /* What a user has moved out of held scratch stays in the project, which `claim` skips. */
        if (!project.files || !project.limited || cell->hold.bytes)
            return project.limited
                       ? project_limit(cell->scratch.base, (uint32_t)cell->scratch.project, 0, 0)
                       : 0;
        if (project.files < files) {
            retry.deadline = clock_now() + 2 * SECOND;
            ++*progress;
        }
        if (!retry_wait(&retry))
            return fail_with(EBUSY, "some of its deleted files are still open");
    }
}

static int return_project(struct cell *cell)
{
    if (!cell->scratch.project)
        return 0;
    if (scratch_errand(cell, (struct errand){"lifting the quota of", lift_limit, cell,
                                             cell->kill_timeout}) < 0)
        return -1;
    /* It may be another cell's by the time that a teardown is tried again. */
    cell->scratch.project = 0;
    return record_note(cell, &cell->scratch.project);
}

const struct backend quota_backend = {
    .name = "quota",
    .enforces_size = true,
    .smallest = MIB,
    .probe = probe,
    .supply = SUPPLY_BASE_DISK,
    .room = backend_room_on_base_disk,
    .taken = taken,
    .create = create,
    .remove = return_project,
    .confine = project_confine,
};
