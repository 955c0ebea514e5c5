/* Walks the source of a copy. A thread gives each entry to another if one is free, and otherwise
 * copies it itself, so the threads spread over the folders and little waits in memory. */
#include "linux/copy_walk.h"

#include "base/log.h"
#include "base/memory.h"
#include "base/path.h"
#include "base/text.h"
#include "linux/beneath.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

/* Each level keeps two descriptors open. */
enum {
    DEEPEST = 256,
    /* How far all the threads may have gone down by themselves at one time. */
    SHALLOW = 3,
    /* The folders of its task, of its levels and of a task that waits, and a file, twice each. */
    DESCRIPTORS_OF_A_THREAD = 2 * (1 + SHALLOW + 1 + 1),
    DESCRIPTORS_BESIDE_THREADS = 2 * DEEPEST + 32,
};

static void note_result(struct walk *walk, int result)
{
    if (result == 0)
        return;
    pthread_mutex_lock(&walk->mutex);
    if (!walk->failed)
        walk->error = *error_current();
    walk->failed = true;
    pthread_mutex_unlock(&walk->mutex);
}

static int finish_folder(const struct folder_pair *folder)
{
    const struct walk *walk = folder->walk;

    if ((walk->copy->durable && !walk->hidden && fsync(folder->to) < 0 && errno != EINVAL) ||
        (folder->takes_attributes && copy_attributes(folder->to, &folder->status) < 0))
        return copy_fail_at(walk, folder->path);
    return 0;
}

static void leave_folder(struct folder_pair *folder)
{
    if (--folder->users > 0)
        return;
    if (!folder->walk->failed)
        note_result(folder->walk, finish_folder(folder));
    close_fd(&folder->from);
    close_fd(&folder->to);
    free(folder->path);
    free(folder);
}

/* An earlier try may have been killed. */
static void clear_lanes(const struct folder_pair *folder)
{
    for (unsigned lane = 0; lane < LANES; lane++) {
        AUTO_FREE char *name = copy_lane_name(folder->walk->copy->temporary, lane);

        unlinkat(folder->to, name, 0);
    }
}

static void copy_and_free_item(void *argument);

/* NOLINTNEXTLINE(misc-no-recursion): bounded by DEEPEST */
static void hand_out(struct folder_pair *folder, const char *name)
{
    struct item *item = memory_zeroed(sizeof *item);

    folder->users++;
    item->folder = folder;
    item->path = *folder->path ? path_join(folder->path, name) : text_copy(name);
    item->name = path_name(item->path);
    if (!pool_offer(&folder->walk->pool, (struct pool_task){copy_and_free_item, item}))
        copy_and_free_item(item);
}

/* Not through a DIR, which would own the descriptor that the tasks share. */
/* NOLINTNEXTLINE(misc-no-recursion): bounded by DEEPEST */
static int hand_out_entries(struct folder_pair *folder)
{
    enum {
        BATCH = 32 << 10
    };
    AUTO_FREE char *batch = memory_checked(malloc(BATCH));
    off64_t start = 0;
    ssize_t got = 0;

    while (!folder->walk->failed &&
           (got = getdirentries64(folder->from, batch, BATCH, &start)) > 0) {
        for (ssize_t at = 0; at < got && !folder->walk->failed;) {
            const struct dirent64 *entry = (const void *)(batch + at);

            if (!path_is_dot(entry->d_name))
                hand_out(folder, entry->d_name);
            at += entry->d_reclen;
        }
    }
    return got < 0 && errno != ENOENT ? copy_fail_at(folder->walk, folder->path) : 0;
}

/* Only one thread at a time goes deep, which bounds the descriptors. */
/* NOLINTNEXTLINE(misc-no-recursion): bounded by DEEPEST */
static void descend(struct folder_pair *folder)
{
    static _Thread_local int levels;
    struct walk *walk = folder->walk;
    bool goes_deep = levels++ == SHALLOW;

    if (goes_deep)
        pthread_mutex_lock(&walk->descent);
    note_result(walk, hand_out_entries(folder));
    leave_folder(folder);
    if (goes_deep)
        pthread_mutex_unlock(&walk->descent);
    levels--;
}

/* Takes the descriptors. */
static struct folder_pair *new_folder(struct walk *walk, int from, int to, const char *path)
{
    struct folder_pair *folder = memory_zeroed(sizeof *folder);

    *folder = (struct folder_pair){walk, from, to, text_copy(path), .users = 1};
    return folder;
}

/* Returns whether it is new, or -1. */
static int make_folder(const struct item *item)
{
    struct folder_pair *parent = item->folder;

    if (!parent->walk->hidden) {
        unsigned lane = copy_take_lane(parent);

        copy_remove_link(parent->walk->copy, lane, parent->to, item->name);
        copy_leave_lane(parent, lane);
    }
    if (mkdirat(parent->to, item->name, S_IRWXU) == 0)
        return 1;
    return errno == EEXIST ? 0 : -1;
}

/* NOLINTNEXTLINE(misc-no-recursion): bounded by DEEPEST */
static int copy_folder(const struct item *item)
{
    const int flags = O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;
    const struct folder_pair *parent = item->folder;
    struct walk *walk = parent->walk;

    if (item->status.st_ino == walk->top_status.st_ino &&
        item->status.st_dev == walk->top_status.st_dev)
        return fail("cannot copy %s into itself", walk->copy->source_path);
    if (parent->depth == DEEPEST && !walk->copy->lenient)
        return fail("cannot copy %s: it is more than %d folders deep", walk->copy->source_path,
                    DEEPEST);
    if (parent->depth == DEEPEST) {
        walk->copy->state->left_out++;
        return 0;
    }

    AUTO_CLOSE int from = openat(parent->from, item->name, flags);
    int is_new = from < 0 ? -1 : make_folder(item);
    int to = is_new < 0 ? -1 : openat(parent->to, item->name, flags);

    if (to < 0)
        return copy_fail_at(walk, item->path);

    struct folder_pair *folder = new_folder(walk, TAKE_FD(from), to, item->path);

    folder->status = item->status;
    folder->depth = parent->depth + 1;
    folder->takes_attributes = is_new || copy_reopen_folder(to, &item->status);
    if (!is_new)
        clear_lanes(folder);
    descend(folder);
    return 0;
}

/* Without touching what is mounted there, which may be dead or hung. */
static bool is_mount_point(const struct item *item)
{
    AUTO_CLOSE int fd = open_beneath(item->folder->from, item->name, O_PATH);

    return fd < 0 && errno == EXDEV;
}

/* NOLINTNEXTLINE(misc-no-recursion): bounded by DEEPEST */
static int copy_item(struct item *item)
{
    const struct walk *walk = item->folder->walk;

    walk->copy->state->steps++;
    if (walk->copy->state->cancelled)
        return fail_with(ECANCELED, "the copy of %s was cancelled", walk->copy->source_path);
    if (walk->copy->omitted && strings_contain(walk->copy->omitted, item->path))
        return 0;
    if (walk->copy->lenient && is_mount_point(item))
        return 0;
    if (fstatat(item->folder->from, item->name, &item->status, AT_SYMLINK_NOFOLLOW) < 0)
        return copy_fail_at(walk, item->path);
    switch (item->status.st_mode & S_IFMT) {
    case S_IFDIR:
        return copy_folder(item);
    case S_IFREG:
    case S_IFLNK:
    case S_IFIFO:
        return copy_entry(item) < 0 ? copy_fail_at(walk, item->path) : 0;
    default:
        log_trace("leaving out %s, which is a socket or a device", item->path);
        return 0;
    }
}

/* NOLINTNEXTLINE(misc-no-recursion): bounded by DEEPEST */
static void copy_and_free_item(void *argument)
{
    struct item *item = argument;
    struct walk *walk = item->folder->walk;

    if (!walk->failed)
        note_result(walk, copy_item(item));
    leave_folder(item->folder);
    free(item->path);
    free(item);
}

static int thread_count(const struct copy *copy)
{
    struct rlimit limit = {0};

    getrlimit(RLIMIT_NOFILE, &limit);

    long spare = (long)MIN(limit.rlim_cur, 1 << 20) - DESCRIPTORS_BESIDE_THREADS;
    long affordable = MIN(spare / DESCRIPTORS_OF_A_THREAD, POOL_MOST_THREADS);

    return (int)MAX(1, copy->threads ? MIN(copy->threads, affordable) : affordable);
}

int copy_tree_contents(struct walk *walk)
{
    AUTO_CLOSE int from = fcntl(walk->copy->source, F_DUPFD_CLOEXEC, 0);
    int to = from < 0 || lseek(from, 0, SEEK_SET) < 0 ? -1 : fcntl(walk->top, F_DUPFD_CLOEXEC, 0);

    if (to < 0)
        return copy_fail_at(walk, "");

    struct folder_pair *top = new_folder(walk, TAKE_FD(from), to, "");

    if (!walk->hidden)
        clear_lanes(top);
    pool_open(&walk->pool, thread_count(walk->copy));
    descend(top);
    pool_work_until_idle(&walk->pool);
    pool_close(&walk->pool);
    if (!walk->failed)
        return 0;
    *error_current() = walk->error;
    return -1;
}
