/* Unlinks in one folder take turns on its lock, so threads mostly take whole folders. A folder is
 * removed by whichever thread is the last to finish with it. */
#include "linux/tree.h"

#include "base/memory.h"
#include "base/path.h"
#include "base/text.h"
#include "linux/beneath.h"
#include "linux/listing.h"
#include "linux/pool.h"
#include "linux/unprotect.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    /* A folder deeper than this is renamed to near the top, and met again in the next pass. */
    DEEPEST = 16,
    /* Further passes catch entries that readdir skipped, but must not chase a writer for ever. */
    MOST_IDLE_PASSES = 8,
    /* Less than this is not worth a thread. */
    SLICE = 128,
};

struct deletion {
    const struct tree_options *options;
    const char *top_path;
    struct pool pool;
    _Atomic uint64_t removed;
    _Atomic uint64_t hoisted;
    _Atomic bool stopped;
    _Atomic bool failed;
    struct error error;
};

struct folder {
    struct deletion *deletion;
    struct folder *parent; /* NULL for the caller's, which stays */
    char *name;
    int fd;
    int depth;
    _Atomic int users; /* its reader, its batches and its open subfolders */
};

/* Part of a folder's entries, which several threads may take slices of. */
struct batch {
    struct folder *folder;
    struct listing listing;
    _Atomic size_t next;
    _Atomic int users;
};

static void note_failure(const struct folder *folder, const char *name)
{
    struct deletion *deletion = folder->deletion;
    int code = errno;

    if (code == ENOENT || atomic_exchange(&deletion->failed, true))
        return;
    AUTO_FREE char *relative = text_copy(name);
    for (; folder->parent; folder = folder->parent)
        text_replace(&relative, path_join(folder->name, relative));
    AUTO_FREE char *path = path_join(deletion->top_path, relative);

    errno = code;
    if (code == EXDEV)
        error_set(EBUSY, "cannot remove %s: something is mounted there", path);
    else
        error_set_errno("cannot remove %s", path);
    deletion->error = *error_current();
}

static bool is_protection(int code)
{
    return code == EACCES || code == EPERM || code == EROFS;
}

static void unprotect(const struct folder *folder, const char *name)
{
    if (folder->parent)
        unprotect_folder(folder->fd);
    unprotect_entry(folder->fd, name);
}

static int unlink_entry(const struct folder *folder, const char *name, int flags)
{
    struct deletion *deletion = folder->deletion;
    int result = unlinkat(folder->fd, name, flags);

    if (result < 0 && is_protection(errno)) {
        unprotect(folder, name);
        result = unlinkat(folder->fd, name, flags);
    }
    if (result < 0)
        return -1;
    ++*deletion->options->progress;
    if (deletion->removed++ % SLICE == 0 && deletion->options->should_stop &&
        deletion->options->should_stop(folder->fd))
        deletion->stopped = true;
    return 0;
}

static struct folder *open_folder(struct folder *parent, const char *name);
static void leave_folder(struct folder *folder);
static void empty_folder(void *argument);

/* Another thread goes on downwards while this one removes the folders on its way back up. */
static void hand_on(struct folder *parent, const char *name)
{
    struct folder *folder = parent->deletion->pool.size > 1 ? open_folder(parent, name) : NULL;

    if (folder && !pool_offer(&parent->deletion->pool, (struct pool_task){empty_folder, folder}))
        leave_folder(folder);
}

/* Moves a folder to the highest ancestor that takes it. The top may not: it can be full, or on
 * the other side of a subvolume or a quota. */
static int hoist(struct folder *folder, const char *name)
{
    static _Atomic uint64_t serial;
    char new_name[48];

    snprintf(new_name, sizeof new_name, ".deep-%d-%" PRIu64, getpid(), serial++);
    for (int depth = 1; depth < folder->depth; depth++) {
        struct folder *ancestor = folder;
        while (ancestor->depth > depth)
            ancestor = ancestor->parent;

        int result = renameat(folder->fd, name, ancestor->fd, new_name);
        if (result < 0 && is_protection(errno)) {
            unprotect(folder, name);
            unprotect_folder(ancestor->fd);
            result = renameat(folder->fd, name, ancestor->fd, new_name);
        }
        if (result == 0) {
            folder->deletion->hoisted++;
            hand_on(ancestor, new_name);
            return 0;
        }
    }
    return -1;
}

/* NULL if the entry has been dealt with in another way. */
static struct folder *open_folder(struct folder *parent, const char *name)
{
    int fd = open_beneath(parent->fd, name, O_RDONLY | O_DIRECTORY);

    if (fd < 0 && is_protection(errno)) {
        unprotect(parent, name);
        fd = open_beneath(parent->fd, name, O_RDONLY | O_DIRECTORY);
    }
    if (fd < 0) {
        if ((errno != ENOTDIR && errno != ELOOP) || unlink_entry(parent, name, 0) < 0)
            note_failure(parent, name);
        return NULL;
    }
    struct folder *folder = memory_zeroed(sizeof *folder);
    *folder = (struct folder){parent->deletion, parent, text_copy(name), fd, parent->depth + 1, 1};
    parent->users++;
    return folder;
}

static void leave_folder(struct folder *folder)
{
    while (--folder->users == 0 && folder->parent) {
        struct folder *parent = folder->parent;

        close(folder->fd);
        if (unlink_entry(parent, folder->name, AT_REMOVEDIR) < 0)
            note_failure(parent, folder->name);
        free(folder->name);
        free(folder);
        folder = parent;
    }
}

/* NOLINTNEXTLINE(misc-no-recursion): bounded by DEEPEST */
static void remove_entry(struct folder *parent, const char *name, unsigned char type,
                         bool may_hand_over)
{
    struct deletion *deletion = parent->deletion;

    if (type != DT_DIR && unlink_entry(parent, name, 0) == 0)
        return;
    if (type != DT_DIR && errno != EISDIR) {
        note_failure(parent, name);
    } else if (parent->depth == DEEPEST) {
        if (hoist(parent, name) < 0)
            note_failure(parent, name);
    } else {
        struct folder *folder = open_folder(parent, name);
        if (folder && !(may_hand_over && deletion->removed >= SLICE &&
                        pool_offer(&deletion->pool, (struct pool_task){empty_folder, folder})))
            empty_folder(folder);
    }
}

/* NOLINTNEXTLINE(misc-no-recursion): bounded by DEEPEST */
static void work_on_batch(void *argument)
{
    struct batch *batch = argument;
    struct folder *folder = batch->folder;
    size_t count = batch->listing.count;

    for (size_t first = 0; (first = atomic_fetch_add(&batch->next, SLICE)) < count;) {
        /* Freeing a file's blocks needs no lock on its folder, so a wide one is shared too. */
        if (count - first > (size_t)4 * SLICE && batch->users < 4) {
            batch->users++;
            batch->users -=
                !pool_offer(&folder->deletion->pool, (struct pool_task){work_on_batch, batch});
        }
        for (size_t i = first; i < MIN(first + SLICE, count) && !folder->deletion->stopped; i++)
            remove_entry(folder, batch->listing.entries[i]->d_name,
                         batch->listing.entries[i]->d_type, i + 1 < count);
    }
    if (--batch->users == 0) {
        listing_free(&batch->listing);
        free(batch);
        leave_folder(folder);
    }
}

/* NOLINTNEXTLINE(misc-no-recursion): bounded by DEEPEST */
static void empty_folder(void *argument)
{
    struct folder *folder = argument;

    for (bool more = true; more && !folder->deletion->stopped;) {
        struct batch *batch = memory_zeroed(sizeof *batch);

        *batch = (struct batch){.folder = folder, .users = 1};
        folder->users++;
        int result = listing_read(folder->fd, &batch->listing);
        if (result < 0)
            note_failure(folder, "");
        more = result == 0 && !batch->listing.is_last;
        work_on_batch(batch);
    }
    leave_folder(folder);
}

/* Deleting waits for the disk as much as for the CPU. A thread, and a task that is waiting for
 * it, may each keep a chain of folders open. */
static int thread_count(void)
{
    enum {
        MOST_THREADS = 16
    };
    struct rlimit limit = {0};

    getrlimit(RLIMIT_NOFILE, &limit);
    long affordable = ((long)MIN(limit.rlim_cur, 1 << 20) - 32) / (2L * DEEPEST);
    return (int)MAX(1, MIN(MIN(4 * sysconf(_SC_NPROCESSORS_ONLN), MOST_THREADS), affordable));
}

static bool delete_in_passes(struct deletion *deletion, int folder, const char *name)
{
    for (int idle_passes = 0; idle_passes < MOST_IDLE_PASSES && !deletion->stopped;) {
        struct folder top = {.deletion = deletion, .fd = folder, .users = 1};
        uint64_t removed = deletion->removed;
        uint64_t hoisted = deletion->hoisted;

        deletion->failed = false;
        if (name)
            remove_entry(&top, name, DT_DIR, false);
        else if (lseek(folder, 0, SEEK_SET) == 0)
            empty_folder(&top);
        pool_work_until_idle(&deletion->pool);

        if (deletion->hoisted != hoisted)
            continue;
        if (!deletion->failed && !deletion->stopped && (name || deletion->removed == removed))
            return true;
        if (deletion->removed == removed)
            break;
        idle_passes++;
    }
    return false;
}

int tree_delete_in(int folder, const char *folder_path, const char *name,
                   const struct tree_options *options)
{
    struct deletion deletion = {.options = options, .top_path = folder_path};

    if (name && (!*name || path_is_dot(name)))
        return fail_with(EINVAL, "cannot remove %s/%s: it is not a name", folder_path, name);
    pool_open(&deletion.pool, options->one_thread ? 1 : thread_count());
    bool done = delete_in_passes(&deletion, folder, name);
    pool_close(&deletion.pool);

    if (done)
        return 0;
    if (deletion.stopped || !deletion.failed)
        return fail_with(EAGAIN, "the deletion in %s was not finished", folder_path);
    *error_current() = deletion.error;
    return -1;
}

int tree_delete(const char *path, progress_count *progress)
{
    AUTO_FREE char *parent = path_parent(path);
    AUTO_CLOSE int folder = open(parent, O_PATH | O_DIRECTORY | O_CLOEXEC);

    if (folder < 0)
        return errno == ENOENT ? 0 : fail_errno("cannot open %s", parent);
    return tree_delete_in(folder, parent, path_name(path),
                          &(struct tree_options){.progress = progress});
}
