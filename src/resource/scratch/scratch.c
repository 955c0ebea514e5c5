#include "resource/scratch/scratch.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/path.h"
#include "linux/mount.h"
#include "linux/tree.h"
#include "linux/trust.h"
#include "record/record.h"
#include "resource/resource.h"
#include "resource/scratch/backend.h"
#include "resource/scratch/label.h"

#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

static const struct backend *const backends[] = {&dir_backend, &tmpfs_backend};

static const struct backend *find_backend(const char *name)
{
    for (size_t i = 0; i < LENGTH(backends); i++)
        if (text_equal(backends[i]->name, name))
            return backends[i];
    error_set(0, "this jobcell has no back end '%s'", name);
    return NULL;
}

int scratch_prepare_base(const struct config *config)
{
    AUTO_FREE char *node = path_join(config->base_path, config->node);
    unsigned mode = geteuid() == 0 ? 0711 : 0700;

    if (text_equal(config->base_path, "none"))
        return fail("BasePath=none turns cells off on node %s", config->node);
    if (!config->auto_base_path && access(config->base_path, F_OK) < 0)
        return fail_errno("AutoBasePath is off, and BasePath %s", config->base_path);
    if (trust_make_folder(config->base_path, mode) < 0 || trust_make_folder(node, mode) < 0)
        return fail_in("base folder");
    return 0;
}

int scratch_choose_backend(struct cell *cell, const char *wanted, const char *preferred)
{
    const struct backend *backend = find_backend(wanted ? wanted : preferred ? preferred : "dir");

    if (!backend)
        return -1;
    if (cell->limits.scratch && !backend->enforces_size) {
        if (wanted)
            return fail("the %s back end cannot enforce --scratch; leave out --backend", wanted);
        backend = &tmpfs_backend;
    }
    cell->backend = text_copy(backend->name);
    return 0;
}

char *scratch_path(const struct cell *cell)
{
    return text_format("%s/%s/%s", cell->base, cell->node, cell->local.name);
}

bool scratch_is_visible(const struct cell *cell)
{
    const struct backend *backend = find_backend(cell->backend);

    return backend && (!backend->mount || cell->held_since);
}

bool scratch_is_in_memory(const struct cell *cell)
{
    return find_backend(cell->backend) == &tmpfs_backend;
}

int scratch_mount(const struct cell *cell)
{
    const struct backend *backend = find_backend(cell->backend);
    AUTO_FREE char *path = scratch_path(cell);

    if (!backend || (backend->mount && backend->mount(cell, path) < 0))
        return -1;
    return scratch_make_subfolders(cell);
}

int scratch_make_subfolders(const struct cell *cell)
{
    AUTO_FREE char *path = scratch_path(cell);
    /* As open as /tmp is. Other users stop at the scratch folder, which is mode 700. */
    STRINGS_EACH (dir, &cell->dirs) {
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
    close_fd(&cell->local.scratch_lock);
    cell->local.scratch_lock = open_locked(cell, LOCK_SH);
    return cell->local.scratch_lock < 0 ? -1 : 0;
}

bool scratch_is_locked(const struct cell *cell)
{
    AUTO_CLOSE int fd = open_locked(cell, LOCK_EX);

    return fd < 0 && error_code() != ENOENT;
}

static int acquire(struct cell *cell)
{
    AUTO_FREE char *path = scratch_path(cell);

    if (label_write(cell) < 0 || folder_make(path, 0700) < 0 || scratch_lock(cell) < 0)
        return -1;
    cell->local.scratch_is_near = mount_is_local(cell->local.scratch_lock);
    return 0;
}

static int delete_files(const void *context, progress_count *progress)
{
    const struct cell *cell = context;
    AUTO_FREE char *path = scratch_path(cell);
    AUTO_FREE char *node = path_parent(path);

    /* The base folder may have been removed since, and made again by somebody else. */
    if (trust_folder(node) < 0)
        return error_code() == ENOENT ? 0 : -1;
    /* So that a power cut does not turn what is half deleted into something to keep. */
    if (cell_may_be_held(cell) &&
        label_note(cell, &cell->keep, &cell->stage_out, &cell->held_since) == 0)
        label_sync(cell);
    return tree_delete(path, progress) < 0 ? -1 : label_remove(cell);
}

/* Many jobs leave nothing, and then a child to do the deleting costs more than the deleting. Only
 * the cell's builder tries this: if the disk hangs it, another process takes over. */
static bool remove_if_empty(struct cell *cell, const char *path)
{
    if (!cell->local.scratch_is_near || cell_may_be_held(cell))
        return false;
    STRINGS_EACH (dir, &cell->dirs)
        if (!strchr(dir + 1, '/') &&
            unlinkat(cell->local.scratch_lock, dir + 1, AT_REMOVEDIR) < 0 && errno != ENOENT)
            return false;
    return rmdir(path) == 0 && label_remove(cell) == 0;
}

int scratch_errand(struct cell *cell, const char *doing,
                   int (*work)(const void *context, progress_count *progress), const void *context,
                   int64_t patience)
{
    AUTO_FREE char *path = scratch_path(cell);
    AUTO_FREE char *what = text_format("%s %s", doing, path);

    /* Another would only block beside it. */
    if (process_ref_end(cell->straggler, clock_now() + SECOND / 4) < 0)
        return fail_with(EBUSY, "the file system of %s does not answer", path);
    if (errand_run(&(struct errand){what, work, context, patience, &cell->straggler}) == 0)
        return 0;
    struct error cause = *error_current();
    if (cause.code == ETIMEDOUT)
        record_note(cell, &cell->straggler);
    *error_current() = cause;
    return -1;
}

/* Hands the files to their user, and makes sure that a power cut loses neither them nor the wish.
 */
static int keep_files(const void *context, progress_count *progress)
{
    const struct cell *cell = context;
    AUTO_FREE char *path = scratch_path(cell);
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);

    (void)progress;
    if (fd < 0 || syncfs(fd) < 0)
        return fail_errno("cannot write %s to disk", path);
    /* A server that squashes root refuses, and then only root can reach them. */
    if (cell_is_for_other_user(cell) &&
        fchown(fd, (uid_t)cell->user.uid, (gid_t)cell->user.gid) < 0 && errno != EPERM)
        return fail_errno("cannot hand over %s", path);
    if (label_note(cell, &cell->keep, &cell->stage_out, &cell->held_since, &cell->held_bytes) < 0)
        return -1;
    return label_sync(cell);
}

static int release(struct cell *cell)
{
    AUTO_FREE char *path = scratch_path(cell);

    if (!find_backend(cell->backend))
        return -1;
    if (cell->held_since)
        return scratch_errand(cell, "saving", keep_files, cell, cell->stage_timeout);
    if (remove_if_empty(cell, path))
        return 0;
    return scratch_errand(cell, "deleting", delete_files, cell, cell->kill_timeout);
}

const struct resource scratch_resource = {"scratch", acquire, release};
