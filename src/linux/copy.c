#include "linux/copy.h"

#include "base/log.h"
#include "base/memory.h"
#include "base/path.h"
#include "base/text.h"
#include "linux/beneath.h"
#include "linux/tree.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Each level keeps two descriptors open. */
enum {
    DEEPEST = 256
};

struct walk {
    const struct copy *copy;
    int top; /* of the destination tree */
    struct stat top_status;
    bool hidden;  /* the tree has its temporary name, so its files need none */
    void *linked; /* a tsearch tree of `struct first_name` */
    int depth;
};

/* One thing to copy. */
struct item {
    int from; /* the folders */
    int to;
    const char *name;
    const char *path; /* from the top */
    struct stat status;
};

struct first_name {
    dev_t device;
    ino_t inode;
    char *path;
};

static int compare_inodes(const void *left, const void *right)
{
    const struct first_name *a = left;
    const struct first_name *b = right;

    if (a->inode != b->inode)
        return a->inode < b->inode ? -1 : 1;
    return (a->device > b->device) - (a->device < b->device);
}

static void free_first_name(void *first)
{
    free(((struct first_name *)first)->path);
    free(first);
}

/* The copy is ours, so it may be setuid only if the source is ours too. */
static int copy_attributes(int fd, const struct stat *source)
{
    mode_t mode = source->st_mode & 07777;

    if (mode & (S_ISUID | S_ISGID) && (source->st_uid != geteuid() || source->st_gid != getegid()))
        mode &= 01777;
    if (futimens(fd, (const struct timespec[]){source->st_atim, source->st_mtim}) < 0 ||
        fchmod(fd, mode) < 0)
        return errno == EPERM || errno == ENOTSUP ? 0 : -1; /* as on FAT and SMB */
    return 0;
}

/* What a file's name is while it is being made. */
static const char *first_name_of(const struct walk *walk, const struct item *item)
{
    return walk->hidden ? item->name : walk->copy->temporary;
}

/* Returns the path that the item has from the top now, or NULL. */
static char *rename_into_place(const struct walk *walk, const struct item *item)
{
    const struct copy *copy = walk->copy;

    if (!copy->rivalry)
        return renameat(item->to, copy->temporary, item->to, item->name) < 0
                   ? NULL
                   : text_copy(item->path);

    AUTO_FREE char *name = rivalry_publish(copy->rivalry, item->to, copy->temporary, item->name);

    if (!name)
        return NULL;

    char *path = text_format("%s%s", item->path, name + strlen(item->name));

    if (!text_equal(name, item->name) && copy->state->renamed++ == 0)
        snprintf(copy->state->first_renamed, sizeof copy->state->first_renamed, "%s", path);
    return path;
}

/* So that its other names can be made as links. Takes `path`. */
static void remember_first_name(struct walk *walk, const struct item *item, char *path)
{
    struct first_name *first = memory_zeroed(sizeof *first);

    *first = (struct first_name){item->status.st_dev, item->status.st_ino};
    first->path = path;
    if (*(struct first_name **)memory_checked(tsearch(first, &walk->linked, compare_inodes)) !=
        first)
        free_first_name(first);
}

/* Renames what was made under first_name_of, or if making it failed removes it. */
static int publish(struct walk *walk, const struct item *item, int made)
{
    AUTO_FREE char *path = NULL;

    if (made == 0)
        path = walk->hidden ? text_copy(item->path) : rename_into_place(walk, item);

    int code = errno;

    /* Also after a success: if both were names of one file, rename has done nothing. */
    if (!walk->hidden)
        unlinkat(item->to, walk->copy->temporary, 0);
    errno = code;
    if (!path)
        return -1;
    if (S_ISREG(item->status.st_mode) && item->status.st_nlink > 1)
        remember_first_name(walk, item, TAKE(path));
    return 0;
}

static int write_file(const struct walk *walk, const struct item *item, int source)
{
    const char *name = first_name_of(walk, item);
    /* A file with no name vanishes by itself, however this process ends. */
    AUTO_CLOSE int fd =
        walk->hidden ? -1 : openat(item->to, ".", O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
    bool nameless = fd >= 0;

    if (!nameless)
        fd = openat(item->to, name, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC,
                    S_ISREG(item->status.st_mode) ? 0600 : 0666);
    if (fd < 0 || copy_data(source, fd, &item->status, walk->copy->state) < 0 ||
        (walk->copy->rivalry && rivalry_mark(walk->copy->rivalry, fd) < 0) ||
        (S_ISREG(item->status.st_mode) && copy_attributes(fd, &item->status) < 0) ||
        (walk->copy->durable && !walk->hidden && fsync(fd) < 0) ||
        (nameless && linkat(AT_FDCWD, path_of_fd(fd).text, item->to, name, AT_SYMLINK_FOLLOW) < 0))
        return -1;
    /* NFS reports a full disk here. */
    return close(TAKE_FD(fd));
}

static int copy_file(const struct walk *walk, const struct item *item)
{
    struct first_name key = {item->status.st_dev, item->status.st_ino, NULL};
    struct first_name **first =
        item->status.st_nlink > 1 ? tfind(&key, &walk->linked, compare_inodes) : NULL;

    if (first && linkat(walk->top, (*first)->path, item->to, first_name_of(walk, item), 0) == 0)
        return 0;
    AUTO_CLOSE int source =
        openat(item->from, item->name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    return source < 0 ? -1 : write_file(walk, item, source);
}

static int copy_link_or_fifo(const struct walk *walk, const struct item *item)
{
    const struct timespec times[] = {item->status.st_atim, item->status.st_mtim};
    const char *name = first_name_of(walk, item);
    char target[PATH_MAX] = "";

    if (S_ISFIFO(item->status.st_mode)) {
        if (mkfifoat(item->to, name, 0600) < 0 ||
            fchmodat(item->to, name, item->status.st_mode & 0777, 0) < 0)
            return -1;
    } else if (readlinkat(item->from, item->name, target, sizeof target - 1) < 0 ||
               symlinkat(target, item->to, name) < 0) {
        return -1;
    }
    utimensat(item->to, name, times, AT_SYMLINK_NOFOLLOW);
    return 0;
}

static int leave_out(const struct walk *walk)
{
    walk->copy->state->left_out++;
    return 0;
}

static int fail_at(const struct walk *walk, const char *path)
{
    int code = errno;
    AUTO_FREE char *full = path_join(walk->copy->source_path, path);

    errno = code;
    return walk->copy->lenient && code == EACCES ? leave_out(walk)
                                                 : fail_errno("cannot copy %s", full);
}

/* An earlier copy of a read-only folder is read-only too. Returns whether its mode has changed. */
static bool reopen_for_writing(int folder, const struct stat *source)
{
    struct stat status;

    return !(source->st_mode & S_IWUSR) && fstat(folder, &status) == 0 &&
           !(status.st_mode & S_IWUSR) && fchmod(folder, status.st_mode | S_IWUSR) == 0;
}

/* A link that an earlier copy has left may lead anywhere. It gives way to the folder, as a file
 * would to a file. */
static void remove_link(const struct copy *copy, int folder, const char *name)
{
    struct stat status;

    if (fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) == 0 && S_ISLNK(status.st_mode) &&
        !(copy->rivalry && rivalry_has(copy->rivalry, folder, copy->temporary, name)))
        unlinkat(folder, name, 0);
}

/* Without touching what is mounted there, which may be dead or hung. */
static bool is_mount_point(const struct item *item)
{
    AUTO_CLOSE int fd = open_beneath(item->from, item->name, O_PATH);

    return fd < 0 && errno == EXDEV;
}

static int copy_contents(struct walk *walk, int from, int to, const char *path);

/* NOLINTNEXTLINE(misc-no-recursion): bounded by DEEPEST */
static int copy_folder(struct walk *walk, const struct item *item)
{
    if (item->status.st_ino == walk->top_status.st_ino &&
        item->status.st_dev == walk->top_status.st_dev)
        return fail("cannot copy %s into itself", walk->copy->source_path);
    if (walk->depth == DEEPEST && walk->copy->lenient)
        return leave_out(walk);
    if (walk->depth == DEEPEST)
        return fail("cannot copy %s: it is more than %d folders deep", walk->copy->source_path,
                    DEEPEST);

    AUTO_CLOSE int from =
        openat(item->from, item->name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (from < 0)
        return fail_at(walk, item->path);
    if (!walk->hidden)
        remove_link(walk->copy, item->to, item->name);
    bool made = mkdirat(item->to, item->name, S_IRWXU) == 0;
    if (!made && errno != EEXIST)
        return fail_at(walk, item->path);
    AUTO_CLOSE int to =
        openat(item->to, item->name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (to < 0)
        return fail_at(walk, item->path);

    made = made || reopen_for_writing(to, &item->status);
    walk->depth++;
    int result = copy_contents(walk, TAKE_FD(from), to, item->path);
    walk->depth--;
    return result == 0 && made && copy_attributes(to, &item->status) < 0 ? fail_at(walk, item->path)
                                                                         : result;
}

/* NOLINTNEXTLINE(misc-no-recursion): bounded by DEEPEST */
static int copy_item(struct walk *walk, struct item *item)
{
    int made = 0;

    walk->copy->state->steps++;
    if (walk->copy->state->cancelled)
        return fail_with(ECANCELED, "the copy of %s was cancelled", walk->copy->source_path);
    if (walk->copy->lenient && is_mount_point(item))
        return 0;
    if (fstatat(item->from, item->name, &item->status, AT_SYMLINK_NOFOLLOW) < 0)
        return fail_at(walk, item->path);
    switch (item->status.st_mode & S_IFMT) {
    case S_IFDIR:
        return copy_folder(walk, item);
    case S_IFREG:
        made = copy_file(walk, item);
        break;
    case S_IFLNK:
    case S_IFIFO:
        made = copy_link_or_fifo(walk, item);
        break;
    default:
        log_trace("leaving out %s, which is a socket or a device", item->path);
        return 0;
    }
    return publish(walk, item, made) < 0 ? fail_at(walk, item->path) : 0;
}

/* Closes `from`. */
/* NOLINTNEXTLINE(misc-no-recursion): bounded by DEEPEST */
static int copy_contents(struct walk *walk, int from, int to, const char *path)
{
    AUTO_CLOSEDIR DIR *entries = fdopendir(from);

    if (!entries)
        return fail_at(walk, path);
    rewinddir(entries);
    if (!walk->hidden)
        unlinkat(to, walk->copy->temporary, 0);
    for (;;) {
        errno = 0;
        const struct dirent *found = readdir(entries);
        if (!found)
            break;
        if (path_is_dot(found->d_name))
            continue;
        AUTO_FREE char *inner = *path ? path_join(path, found->d_name) : text_copy(found->d_name);
        if (copy_item(walk, &(struct item){from, to, found->d_name, inner}) < 0)
            return -1;
    }
    return errno || (walk->copy->durable && !walk->hidden && fsync(to) < 0 && errno != EINVAL)
               ? fail_at(walk, path)
               : 0;
}

static int copy_tree(struct walk *walk, const struct stat *source)
{
    const struct copy *copy = walk->copy;

    if (!copy->follows_name)
        remove_link(copy, copy->folder, copy->name);

    AUTO_CLOSE int top =
        openat(copy->folder, copy->name,
               O_RDONLY | O_DIRECTORY | O_CLOEXEC | (copy->follows_name ? 0 : O_NOFOLLOW));

    walk->hidden = top < 0 && errno == ENOENT;
    if (walk->hidden && mkdirat(copy->folder, copy->temporary, S_IRWXU) == 0)
        top = openat(copy->folder, copy->temporary, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (top < 0 || fstat(top, &walk->top_status) < 0)
        return fail_errno("cannot make the folder %s", copy->name);
    if (walk->top_status.st_ino == source->st_ino && walk->top_status.st_dev == source->st_dev)
        return fail("cannot copy %s into itself", copy->source_path);
    walk->top = top;

    bool reopened = reopen_for_writing(top, source);

    if (copy_contents(walk, fcntl(copy->source, F_DUPFD_CLOEXEC, 0), top, "") < 0)
        return -1;
    if (reopened && copy_attributes(top, source) < 0)
        return fail_at(walk, "");
    /* One call for the whole tree is far quicker than one for each file. */
    if (walk->hidden && (copy_attributes(top, source) < 0 || (copy->durable && syncfs(top) < 0) ||
                         rename_to_new(copy->folder, copy->temporary, copy->name) < 0))
        return fail_at(walk, "");
    return 0;
}

/* Another copy may give a tree that name while ours is still hidden. Ours is then added to it. */
static int copy_or_merge_tree(struct walk *walk, const struct stat *source)
{
    const struct copy *copy = walk->copy;

    if (copy_tree(walk, source) == 0)
        return 0;
    if (!walk->hidden || (error_code() != EEXIST && error_code() != ENOTEMPTY))
        return -1;
    tdestroy(TAKE(walk->linked), free_first_name);
    copy->state->bytes = 0;
    return copy_tidy(copy->folder, copy->temporary, copy->state) < 0 ? -1 : copy_tree(walk, source);
}

static int copy_one_file(struct walk *walk, struct item *item)
{
    struct stat old;

    /* A rename would replace /dev/null or /dev/stdout, where cp would write to them. */
    if (fstatat(item->to, item->name, &old, AT_SYMLINK_NOFOLLOW) == 0 && !S_ISREG(old.st_mode))
        return fail("cannot replace %s: it is not a plain file", item->name);
    /* Standard input may be a file that is partly read. */
    if (S_ISREG(item->status.st_mode) && lseek(walk->copy->source, 0, SEEK_CUR) > 0)
        item->status.st_mode = S_IFIFO;
    return publish(walk, item, write_file(walk, item, walk->copy->source)) < 0 ? fail_at(walk, "")
                                                                               : 0;
}

static int sync_folder(int folder)
{
    AUTO_CLOSE int fd = openat(folder, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    /* A drop box cannot be opened, and some file systems cannot sync a folder. */
    return fd >= 0 && fsync(fd) < 0 && errno != EINVAL ? fail_errno("cannot write the copy to disk")
                                                       : 0;
}

int copy_tidy(int folder, const char *temporary, struct copy_state *state)
{
    return tree_delete_in(folder, ".", temporary,
                          &(struct tree_options){.progress = &state->steps, .one_thread = true});
}

int copy_run(const struct copy *copy)
{
    struct walk walk = {.copy = copy};
    struct item item = {.to = copy->folder, .name = copy->name, .path = copy->name};

    if (fstat(copy->source, &item.status) < 0)
        return fail_at(&walk, "");
    /* An earlier try may have been killed. */
    copy_tidy(copy->folder, copy->temporary, copy->state);

    int result = S_ISDIR(item.status.st_mode) ? copy_or_merge_tree(&walk, &item.status)
                                              : copy_one_file(&walk, &item);
    struct error cause = *error_current();

    tdestroy(walk.linked, free_first_name);
    if (result < 0)
        copy_tidy(copy->folder, copy->temporary, copy->state);
    *error_current() = cause;
    return result == 0 && copy->durable ? sync_folder(copy->folder) : result;
}
