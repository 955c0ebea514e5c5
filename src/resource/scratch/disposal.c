#include "resource/scratch/disposal.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/path.h"
#include "linux/beneath.h"
#include "linux/event.h"
#include "linux/mount.h"
#include "linux/tree.h"
#include "linux/trust.h"
#include "resource/scratch/annex.h"
#include "resource/scratch/backend.h"
#include "resource/scratch/label.h"
#include "resource/scratch/scratch.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/posix_acl.h>
#include <linux/posix_acl_xattr.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <sys/xattr.h>
#include <unistd.h>

static bool has_volume(const struct scratch *scratch)
{
    return backend_of(scratch)->device;
}

static bool disk_is_getting_full(int folder)
{
    struct statvfs status;

    return fstatvfs(folder, &status) == 0 &&
           (status.f_bavail < status.f_blocks / 10 || status.f_favail < status.f_files / 10);
}

static void yield_to_jobs(void)
{
    enum {
        IO_OF_PROCESS = 1,
        IO_CLASS_IDLE = 3 << 13
    };

    setpriority(PRIO_PROCESS, 0, 19);
    syscall(SYS_ioprio_set, IO_OF_PROCESS, 0, IO_CLASS_IDLE);
}

struct emptying {
    int folder;
    const struct tree_options *options;
};

static int empty_folder(const void *context)
{
    const struct emptying *emptying = context;

    return tree_delete_in(emptying->folder, "", NULL, emptying->options);
}

/* A server that squashes root lets only the user into the user's folders. */
static void empty_as_user(const struct cell *cell, const char *scratch,
                          const struct tree_options *options)
{
    STRINGS_EACH (dir, &cell->namespaces.dirs) {
        AUTO_FREE char *path = path_join(scratch, dir);
        AUTO_CLOSE int folder = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);

        if (folder >= 0)
            user_act_as(&cell->user, empty_folder, &(struct emptying){folder, options});
    }
}

struct deletion {
    const struct cell *cell;
    bool yields;
};

static int delete_files(const void *context, progress_count *progress)
{
    const struct deletion *deletion = context;
    const struct cell *cell = deletion->cell;
    AUTO_FREE char *path = scratch_path(cell);
    AUTO_FREE char *node = path_parent(path);
    struct tree_options options = {.progress = progress};

    /* The base folder may have been removed since, and made again by somebody else. */
    if (trust_folder(node) < 0)
        return error_code() == ENOENT ? 0 : -1;
    AUTO_CLOSE int folder = open(node, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return fail_errno("cannot open %s", node);
    /* So that a power cut does not turn what is half deleted into something to keep. */
    if (cell_may_be_held(cell) &&
        label_note(cell, &cell->hold.armed, &cell->staging.out, &cell->hold.since) == 0)
        label_sync(cell);
    if (cell_may_be_held(cell) && has_volume(&cell->scratch) &&
        umount2(path, UMOUNT_NOFOLLOW) < 0 && errno == EBUSY)
        return fail_errno("cannot unmount %s", path);
    if (deletion->yields && !disk_is_getting_full(folder)) {
        yield_to_jobs();
        options.one_thread = true;
        options.should_stop = disk_is_getting_full;
    }

    bool on_nfs = mount_is_nfs(node);
    /* There, a file that was open a moment ago is still on its way out, and a handle may be stale.
     */
    for (struct retry retry = retry_until(clock_now() + (on_nfs ? SECOND / 2 : 0));;) {
        if (on_nfs && cell_is_for_other_user(cell))
            empty_as_user(cell, path, &options);
        if (tree_delete_in(folder, node, cell->name, &options) == 0)
            return 0;
        if (!retry_wait(&retry))
            return -1;
    }
}

/* A volume is known by its label for as long as it is there. */
static bool label_goes_with_files(const struct cell *cell)
{
    return !backend_of(&cell->scratch)->remove;
}

static int delete_files_and_label(const void *context, progress_count *progress)
{
    const struct cell *cell = ((const struct deletion *)context)->cell;

    if (delete_files(context, progress) < 0)
        return -1;
    return label_goes_with_files(cell) ? label_remove(cell) : 0;
}

/* Many jobs leave nothing, and then a child to do the deleting costs more than the deleting. Only
 * the cell's builder tries this: if the disk hangs it, another process takes over. */
static bool remove_if_empty(const struct cell *cell)
{
    AUTO_FREE char *scratch = scratch_path(cell);

    if (!scratch_is_safe_to_touch(&cell->scratch) || cell_may_be_held(cell))
        return false;
    STRINGS_EACH (dir, &cell->namespaces.dirs) {
        AUTO_FREE char *path = path_join(scratch, dir);

        if (!text_equal(dir, SHM) && rmdir(path) < 0 && errno != ENOENT)
            return false;
    }
    return rmdir(scratch) == 0;
}

bool disposal_is_trivial(const struct cell *cell)
{
    const struct backend *backend = backend_of(&cell->scratch);
    AUTO_FREE char *scratch = scratch_path(cell);

    if (!backend || backend->mount || backend->remove || annexes_exist(cell) ||
        !scratch_is_safe_to_touch(&cell->scratch) || cell_may_be_held(cell))
        return false;
    STRINGS_EACH (dir, &cell->namespaces.dirs) {
        AUTO_FREE char *path = path_join(scratch, dir);
        AUTO_STRINGS struct strings names = {0};

        if (!text_equal(dir, SHM) && (folder_list(path, false, &names) < 0 || names.count))
            return false;
    }
    return true;
}

static int delete_in_errand(struct cell *cell, bool yields)
{
    const struct deletion deletion = {cell, yields};

    return scratch_errand(cell,
                          (struct errand){"deleting", delete_files_and_label, &deletion,
                                          cell->kill_timeout, .tally = &cell->account.deleted});
}

static int delete_or_hurry(struct cell *cell, bool yields)
{
    if (delete_in_errand(cell, yields) == 0)
        return 0;
    if (!yields || (error_code() != EAGAIN && error_code() != ETIMEDOUT))
        return -1;
    /* The disk is getting full, or the jobs leave it no time at all. */
    return delete_in_errand(cell, false);
}

static int remove_label(const void *cell, progress_count *progress)
{
    (void)progress;
    return label_remove(cell);
}

int disposal_delete(struct cell *cell, bool yields)
{
    const struct backend *backend = backend_of(&cell->scratch);

    /* Our own descriptor would keep the folder's inode. */
    close_fd(&cell->scratch.lock);
    if (!remove_if_empty(cell)) {
        if (delete_or_hurry(cell, yields) < 0)
            return -1;
        if (label_goes_with_files(cell))
            return 0;
    }
    if (backend->remove && backend->remove(cell) < 0)
        return -1;
    if (scratch_is_safe_to_touch(&cell->scratch))
        return label_remove(cell);
    return scratch_errand(
        cell, (struct errand){"deleting the label of", remove_label, cell, cell->kill_timeout});
}

static int delete_annexes(const void *cell, progress_count *progress)
{
    return annexes_delete(cell, &(struct tree_options){.progress = progress});
}

int disposal_delete_annexes(struct cell *cell)
{
    if (!annexes_exist(cell))
        return 0;
    return scratch_errand(
        cell, (struct errand){"deleting the annexes of", delete_annexes, cell, cell->kill_timeout});
}

static int mount_on_host(const struct cell *cell, const char *path)
{
    AUTO_FREE char *node = path_parent(path);

    /* A volume may have outlived its base folder. */
    if (trust_make_folder(node, 0711) < 0 || folder_make(path, 0700) < 0 ||
        (!label_exists(cell) && label_write(cell) < 0))
        return -1;
    AUTO_CLOSE int folder = open(node, O_PATH | O_DIRECTORY | O_CLOEXEC);
    AUTO_CLOSE int bare = open_beneath(folder, cell->name, O_PATH | O_DIRECTORY);
    if (bare < 0)
        return errno == EXDEV ? 0 : fail_errno("cannot open %s", path);
    return backend_of(&cell->scratch)->mount(cell, path);
}

/* A server that squashes root refuses a chown, but may take an access list. */
static int hand_over(int folder, const struct user *user)
{
    const struct {
        struct posix_acl_xattr_header header;
        struct posix_acl_xattr_entry entries[5];
    } list = {{htole32(POSIX_ACL_XATTR_VERSION)},
              {{htole16(ACL_USER_OBJ), htole16(7)},
               {htole16(ACL_USER), htole16(5), htole32((uint32_t)user->uid)},
               {htole16(ACL_GROUP_OBJ)},
               {htole16(ACL_MASK), htole16(5)},
               {htole16(ACL_OTHER)}}};

    if (fchown(folder, (uid_t)user->uid, (gid_t)user->gid) == 0)
        return 0;
    if (errno != EPERM)
        return -1;
    fsetxattr(folder, "system.posix_acl_access", &list, sizeof list, 0);
    return 0;
}

static int keep_files(const void *context, progress_count *progress)
{
    const struct cell *cell = context;
    AUTO_FREE char *path = scratch_path(cell);

    (void)progress;
    if (has_volume(&cell->scratch) && mount_on_host(cell, path) < 0)
        return -1;
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);

    /* It is root's, and would make its user's fetch look incomplete. */
    unlinkat(fd, "lost+found", AT_REMOVEDIR);
    if (fd < 0 || syncfs(fd) < 0)
        return fail_errno("cannot write %s to disk", path);
    if (cell_is_for_other_user(cell) && hand_over(fd, &cell->user) < 0)
        return fail_errno("cannot hand over %s", path);
    if (label_note(cell, &cell->hold.armed, &cell->staging.out, &cell->hold.since,
                   &cell->hold.bytes, &cell->hold.step_failed,
                   &cell->staging.lacks_only_sources) < 0)
        return -1;
    return label_sync(cell);
}

int disposal_keep(struct cell *cell)
{
    const struct backend *backend = backend_of(&cell->scratch);

    if (backend->wake && backend->wake(cell) < 0)
        return -1;
    return scratch_errand(cell, (struct errand){"saving", keep_files, cell, cell->staging.timeout});
}
