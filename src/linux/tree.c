#include "linux/tree.h"

#include "base/memory.h"
#include "base/path.h"
#include "base/text.h"
#include "linux/beneath.h"
#include "linux/unprotect.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    /* A folder deeper than this is renamed to near the top, and met again in the next pass. */
    DEEPEST = 24,
    /* Further passes catch entries that readdir skipped, but must not chase a writer for ever. */
    MOST_IDLE_PASSES = 8,
};

struct deletion {
    const char *top_path;
    progress_count *progress;
    uint64_t hoisted;
    bool failed;
    struct error error;
};

struct folder {
    const struct folder *parent;
    const char *name;
    int fd;
    int depth;
};

static void note_failure(struct deletion *deletion, const struct folder *folder, const char *name)
{
    int code = errno;

    if (code == ENOENT || deletion->failed)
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
    deletion->failed = true;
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

static int unlink_entry(struct deletion *deletion, const struct folder *folder, const char *name,
                        int flags)
{
    int result = unlinkat(folder->fd, name, flags);

    if (result < 0 && is_protection(errno)) {
        unprotect(folder, name);
        result = unlinkat(folder->fd, name, flags);
    }
    if (result == 0)
        ++*deletion->progress;
    return result;
}

/* Moves a folder to the highest ancestor that takes it. The top may not: it can be full, or on
 * the other side of a subvolume or a quota. */
static int hoist(struct deletion *deletion, const struct folder *folder, const char *name)
{
    char new_name[48];

    snprintf(new_name, sizeof new_name, ".deep-%d-%" PRIu64, getpid(), deletion->hoisted);
    for (int depth = 1; depth < folder->depth; depth++) {
        const struct folder *ancestor = folder;

        while (ancestor->depth > depth)
            ancestor = ancestor->parent;

        int result = renameat(folder->fd, name, ancestor->fd, new_name);

        if (result < 0 && is_protection(errno)) {
            unprotect(folder, name);
            unprotect_folder(ancestor->fd);
            result = renameat(folder->fd, name, ancestor->fd, new_name);
        }
        if (result == 0) {
            deletion->hoisted++;
            return 0;
        }
    }
    return -1;
}

static int open_folder(const struct folder *parent, const char *name)
{
    int fd = open_beneath(parent->fd, name, O_RDONLY | O_DIRECTORY);

    if (fd < 0 && is_protection(errno)) {
        unprotect(parent, name);
        fd = open_beneath(parent->fd, name, O_RDONLY | O_DIRECTORY);
    }
    return fd;
}

/* NOLINTNEXTLINE(misc-no-recursion): bounded by DEEPEST */
static int remove_entry(struct deletion *deletion, const struct folder *parent, const char *name,
                        unsigned char type)
{
    if (type != DT_DIR && unlink_entry(deletion, parent, name, 0) == 0)
        return 0;
    if (type != DT_DIR && errno != EISDIR)
        return -1;
    if (parent->depth == DEEPEST)
        return hoist(deletion, parent, name);

    struct folder folder = {parent, name, open_folder(parent, name), parent->depth + 1};

    if (folder.fd < 0)
        return errno == ENOTDIR || errno == ELOOP ? unlink_entry(deletion, parent, name, 0) : -1;

    AUTO_CLOSEDIR DIR *entries = memory_checked(fdopendir(folder.fd));

    for (const struct dirent *entry = readdir(entries); entry; entry = readdir(entries))
        if (!path_is_dot(entry->d_name) &&
            remove_entry(deletion, &folder, entry->d_name, entry->d_type) < 0)
            note_failure(deletion, &folder, entry->d_name);
    return unlink_entry(deletion, parent, name, AT_REMOVEDIR);
}

int tree_delete_in(int folder, const char *folder_path, const char *name, progress_count *progress)
{
    struct deletion deletion = {.top_path = folder_path, .progress = progress};
    const struct folder top = {.fd = folder};

    if (!*name || path_is_dot(name))
        return fail_with(EINVAL, "cannot remove %s/%s: it is not a name", folder_path, name);
    for (int idle_passes = 0; idle_passes < MOST_IDLE_PASSES;) {
        uint64_t removed = *progress;
        uint64_t hoisted = deletion.hoisted;

        deletion.failed = false;
        if (remove_entry(&deletion, &top, name, DT_DIR) == 0 || errno == ENOENT)
            return 0;
        note_failure(&deletion, &top, name);
        if (deletion.hoisted != hoisted)
            continue;
        if (*progress == removed)
            break;
        idle_passes++;
    }
    *error_current() = deletion.error;
    return -1;
}

int tree_delete(const char *path, progress_count *progress)
{
    AUTO_FREE char *parent = path_parent(path);
    AUTO_CLOSE int folder = open(parent, O_PATH | O_DIRECTORY | O_CLOEXEC);

    if (folder < 0)
        return errno == ENOENT ? 0 : fail_errno("cannot open %s", parent);
    return tree_delete_in(folder, parent, path_name(path), progress);
}
