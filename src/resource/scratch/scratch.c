#include "resource/scratch/scratch.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/path.h"
#include "base/units.h"
#include "linux/disk.h"
#include "linux/mount.h"
#include "linux/trust.h"
#include "record/record.h"
#include "resource/scratch/annex.h"
#include "resource/scratch/backend.h"
#include "resource/scratch/disposal.h"
#include "resource/scratch/label.h"
#include "resource/scratch/volume.h"

#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/statvfs.h>
#include <unistd.h>

static int touch_base(const void *base, progress_count *progress)
{
    struct statvfs status;

    (void)progress;
    statvfs(base, &status);
    return 0;
}

int scratch_reach_base(struct cell *cell)
{
    AUTO_FREE char *what = text_format("reading %s", cell->scratch.base);

    cell->scratch.base_is_remote = mount_seems_remote(cell->scratch.base);
    if (!cell->scratch.base_is_remote)
        return 0;
    return errand_run(&(struct errand){what, touch_base, cell->scratch.base, cell->kill_timeout});
}

int scratch_check_disk(const struct config *config, bool needs_room)
{
    const char *base = config->base_path;
    struct disk disk;

    if (*base != '/' || (!needs_room && !config->base_is_mount && !config->min_free))
        return 0;
    if (disk_look(base, &disk) < 0)
        return -1;
    if (config->base_is_mount && disk.is_root)
        return fail("the disk of %s is not mounted: BaseIsMount is set, and that is on the root "
                    "file system",
                    base);
    if (needs_room && disk_check_room(base, &disk) < 0)
        return fail_in("base folder");
    if (disk.free < config->min_free)
        return fail_with(ENOSPC, "base folder: %s has %s free, and MinFree is %s", base,
                         size_format(disk.free).text, size_format(config->min_free).text);
    return 0;
}

int scratch_prepare_base(const struct config *config)
{
    AUTO_FREE char *node = path_join(config->base_path, config->node);
    unsigned mode = geteuid() == 0 ? 0711 : 0700;

    if (config_turns_cells_off(config))
        return fail("BasePath=none turns cells off on node %s", config->node);
    if (!config->auto_base_path && access(config->base_path, F_OK) < 0)
        return fail_errno("AutoBasePath is off, and BasePath %s", config->base_path);
    if (trust_make_folder(config->base_path, mode) < 0 || trust_make_folder(node, mode) < 0)
        return error_code() == EACCES && geteuid() == 0
                   ? fail_advising(
                         "on a server that squashes root, make the base folder with mode 1777")
                   : fail_in("base folder");
    return 0;
}

char *scratch_path(const struct cell *cell)
{
    return text_format("%s/%s/%s", cell->scratch.base, cell->node, cell->name);
}

bool scratch_is_visible(const struct cell *cell)
{
    const struct backend *backend = backend_of(&cell->scratch);

    return backend && (!backend->mount || cell->hold.since);
}

bool scratch_is_in_memory(const struct scratch *scratch)
{
    return backend_of(scratch) == &tmpfs_backend;
}

dev_t scratch_device(const struct cell *cell)
{
    const struct backend *backend = backend_of(&cell->scratch);

    return backend && backend->device ? backend->device(cell) : 0;
}

void scratch_tell_if_in_memory(const struct cell *cell)
{
    if (cell->scratch.why_in_memory)
        log_line("cell %s: its %s of scratch is in memory, and counts as that, because %s",
                 cell->id, size_format(cell->limits.scratch).text, cell->scratch.why_in_memory);
}

int scratch_confine(const struct scratch *scratch)
{
    const struct backend *backend = backend_of(scratch);

    if (!backend)
        return -1;
    return backend->confine ? backend->confine() : 0;
}

bool scratch_is_safe_to_touch(const struct scratch *scratch)
{
    return scratch->we_made_it && !scratch->base_is_remote;
}

int scratch_mount(const struct cell *cell)
{
    const struct backend *backend = backend_of(&cell->scratch);
    AUTO_FREE char *path = scratch_path(cell);

    if (!backend || (backend->mount && backend->mount(cell, path) < 0))
        return -1;
    return scratch_make_subfolders(cell);
}

int scratch_make_subfolders(const struct cell *cell)
{
    AUTO_FREE char *path = scratch_path(cell);
    /* As open as /tmp is. Other users stop at the scratch folder, which is mode 700. */
    STRINGS_EACH (dir, &cell->namespaces.dirs) {
        AUTO_FREE char *subfolder = path_join(path, dir);
        if (!text_equal(dir, SHM) && folder_make_all(subfolder, 01777) < 0)
            return -1;
    }
    return 0;
}

static int open_locked(const struct cell *cell, int kind)
{
    AUTO_FREE char *path = scratch_path(cell);
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);

    if (fd < 0 || flock(fd, kind | LOCK_NB) < 0)
        return fail_errno("cannot lock %s", path);
    return TAKE_FD(fd);
}

int scratch_lock(struct cell *cell)
{
    close_fd(&cell->scratch.lock);
    cell->scratch.lock = open_locked(cell, LOCK_SH);
    return cell->scratch.lock < 0 ? -1 : 0;
}

bool scratch_is_locked(const struct cell *cell)
{
    AUTO_CLOSE int fd = open_locked(cell, LOCK_EX);

    return fd < 0 && error_code() != ENOENT;
}

int scratch_errand(struct cell *cell, struct errand errand)
{
    AUTO_FREE char *path = scratch_path(cell);
    AUTO_FREE char *what = text_format("%s %s", errand.what, path);

    /* Another would only block beside it. */
    if (process_ref_end(cell->scratch.straggler, clock_now() + SECOND / 4) < 0)
        return fail_with(EBUSY, "the file system of %s does not answer", path);
    errand.what = what;
    errand.shows_progress = true;
    errand.straggler = &cell->scratch.straggler;
    if (errand_run(&errand) == 0)
        return 0;
    struct error cause = *error_current();
    if (cause.code == ETIMEDOUT)
        record_note(cell, &cell->scratch.straggler);
    *error_current() = cause;
    return -1;
}

static int acquire(struct cell *cell)
{
    const struct backend *backend = backend_of(&cell->scratch);
    AUTO_FREE char *path = scratch_path(cell);

    if (backend_grant(cell) < 0 || label_write(cell) < 0 || folder_make(path, 0700) < 0 ||
        scratch_lock(cell) < 0 || annexes_make(cell) < 0)
        return -1;
    cell->scratch.we_made_it = true;
    if (!cell->life.is_trial)
        scratch_tell_if_in_memory(cell);
    return backend->create ? backend->create(cell) : 0;
}

static int release(struct cell *cell, const struct teardown *teardown)
{
    const struct backend *backend = backend_of(&cell->scratch);

    if (!backend || (backend->device && volume_await_tool(cell) < 0))
        return -1;
    if (disposal_delete_annexes(cell) < 0)
        return -1;
    return cell->hold.since ? disposal_keep(cell) : disposal_delete(cell, teardown->yields);
}

const struct resource scratch_resource = {"scratch", acquire, release, .is_slow = true};

struct stray_search {
    void (*visit)(struct cell *cell, void *context);
    void *context;
};

/* One that has a label is found by that. */
static void visit_if_unknown(struct cell *cell, void *context)
{
    const struct stray_search *search = context;

    if (!record_exists(cell) && !label_exists(cell))
        search->visit(cell, search->context);
}

int scratch_each_stray(const struct config *config, void (*visit)(struct cell *cell, void *context),
                       void *context)
{
    for (const struct backend *const *backend = backends; *backend; backend++)
        if ((*backend)->each_stray &&
            (*backend)->each_stray(config, visit_if_unknown,
                                   &(struct stray_search){visit, context}) < 0)
            return -1;
    return 0;
}
