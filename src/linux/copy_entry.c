/* Makes one entry of a copy, and gives it its name when it is whole. */
#include "linux/copy_walk.h"

#include "base/memory.h"
#include "base/path.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* An item, and what it is called while it is being made. */
struct draft {
    const struct item *item;
    struct walk *walk;
    int folder;
    char *name;
    unsigned lane; /* taken, unless the tree is hidden */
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

void copy_forget_links(struct walk *walk)
{
    tdestroy(TAKE(walk->linked), free_first_name);
}

/* The copy is ours, so it may be setuid only if the source is ours too. */
int copy_attributes(int fd, const struct stat *source)
{
    mode_t mode = source->st_mode & 07777;

    if (mode & (S_ISUID | S_ISGID) && (source->st_uid != geteuid() || source->st_gid != getegid()))
        mode &= 01777;
    if (futimens(fd, (const struct timespec[]){source->st_atim, source->st_mtim}) < 0 ||
        fchmod(fd, mode) < 0)
        return errno == EPERM || errno == ENOTSUP ? 0 : -1; /* as on FAT and SMB */
    return 0;
}

bool copy_reopen_folder(int folder, const struct stat *source)
{
    struct stat status;

    return !(source->st_mode & S_IWUSR) && fstat(folder, &status) == 0 &&
           !(status.st_mode & S_IWUSR) && fchmod(folder, status.st_mode | S_IWUSR) == 0;
}

void copy_remove_link(const struct copy *copy, unsigned lane, int folder, const char *name)
{
    AUTO_FREE char *temporary = copy_lane_name(copy->temporary, lane);
    struct stat status;

    if (fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) == 0 && S_ISLNK(status.st_mode) &&
        !(copy->rivalry && rivalry_has(copy->rivalry, folder, temporary, name)))
        unlinkat(folder, name, 0);
}

int copy_fail_at(const struct walk *walk, const char *path)
{
    int code = errno;
    AUTO_FREE char *full = path_join(walk->copy->source_path, path);

    errno = code;
    if (!walk->copy->lenient || code != EACCES)
        return fail_errno("cannot copy %s", full);
    walk->copy->state->left_out++;
    return 0;
}

char *copy_lane_name(const char *temporary, unsigned lane)
{
    return lane ? text_format("%s%u", temporary, lane) : text_copy(temporary);
}

unsigned copy_take_lane(struct folder_pair *folder)
{
    unsigned lane = 0;

    pthread_mutex_lock(&folder->lanes);
    while (folder->lane_is_taken[lane]) {
        lane = (lane + 1) % LANES;
        if (lane == 0)
            pthread_cond_wait(&folder->lane_is_free, &folder->lanes);
    }
    folder->lane_is_taken[lane] = true;
    pthread_mutex_unlock(&folder->lanes);
    return lane;
}

void copy_leave_lane(struct folder_pair *folder, unsigned lane)
{
    pthread_mutex_lock(&folder->lanes);
    folder->lane_is_taken[lane] = false;
    pthread_cond_signal(&folder->lane_is_free);
    pthread_mutex_unlock(&folder->lanes);
}

static struct draft begin_draft(const struct item *item)
{
    struct folder_pair *folder = item->folder;
    struct draft draft = {item, folder->walk, folder->to};

    if (draft.walk->hidden) {
        draft.name = text_copy(item->name);
        return draft;
    }
    draft.lane = copy_take_lane(folder);
    draft.name = copy_lane_name(draft.walk->copy->temporary, draft.lane);
    return draft;
}

static void count_renamed(struct walk *walk, const char *path)
{
    struct copy_state *state = walk->copy->state;

    pthread_mutex_lock(&walk->mutex);
    if (state->renamed++ == 0)
        snprintf(state->first_renamed, sizeof state->first_renamed, "%s", path);
    pthread_mutex_unlock(&walk->mutex);
}

/* Returns the path that the item has from the top now, or NULL. */
static char *rename_into_place(const struct draft *draft)
{
    const struct item *item = draft->item;
    const struct rivalry *rivalry = draft->walk->copy->rivalry;

    if (!rivalry)
        return renameat(draft->folder, draft->name, draft->folder, item->name) < 0
                   ? NULL
                   : text_copy(item->path);

    /* Two of ours must not take each other's claim on an old file for one that was left behind. */
    pthread_mutex_lock(&item->folder->renaming);

    AUTO_FREE char *name = rivalry_publish(rivalry, draft->folder, draft->name, item->name);

    pthread_mutex_unlock(&item->folder->renaming);
    if (!name)
        return NULL;

    char *path = text_format("%s%s", item->path, name + strlen(item->name));

    if (!text_equal(name, item->name))
        count_renamed(draft->walk, path);
    return path;
}

static bool has_other_names(const struct item *item)
{
    return S_ISREG(item->status.st_mode) && item->status.st_nlink > 1;
}

/* So that its other names can be made as links. Takes `path`. */
static void remember_first_name(struct walk *walk, const struct item *item, char *path)
{
    struct first_name *first = memory_zeroed(sizeof *first);

    *first = (struct first_name){item->status.st_dev, item->status.st_ino};
    first->path = path;
    pthread_mutex_lock(&walk->mutex);
    if (*(struct first_name **)memory_checked(tsearch(first, &walk->linked, compare_inodes)) !=
        first)
        free_first_name(first);
    pthread_mutex_unlock(&walk->mutex);
}

static const char *find_first_name(struct walk *walk, const struct item *item)
{
    const struct first_name key = {item->status.st_dev, item->status.st_ino, NULL};

    pthread_mutex_lock(&walk->mutex);

    struct first_name **first = tfind(&key, &walk->linked, compare_inodes);
    const char *path = first ? (*first)->path : NULL;

    pthread_mutex_unlock(&walk->mutex);
    return path;
}

/* Renames the draft, or if making it failed removes it. */
static int end_draft(struct draft *draft, int made)
{
    AUTO_FREE char *path = NULL;

    if (made == 0)
        path = draft->walk->hidden ? text_copy(draft->item->path) : rename_into_place(draft);

    int code = errno;

    if (!draft->walk->hidden) {
        /* Also after a success: if both were names of one file, rename has done nothing. */
        unlinkat(draft->folder, draft->name, 0);
        copy_leave_lane(draft->item->folder, draft->lane);
    }
    free_pointer(&draft->name);
    errno = code;
    if (!path)
        return -1;
    if (has_other_names(draft->item))
        remember_first_name(draft->walk, draft->item, TAKE(path));
    return 0;
}

static int write_file_once(const struct draft *draft, int source)
{
    const struct copy *copy = draft->walk->copy;
    const struct stat *status = &draft->item->status;
    bool hidden = draft->walk->hidden;
    /* A file with no name vanishes by itself, however this process ends. */
    AUTO_CLOSE int fd =
        hidden ? -1 : openat(draft->folder, ".", O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
    bool nameless = fd >= 0;

    if (!nameless)
        fd = openat(draft->folder, draft->name, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC,
                    S_ISREG(status->st_mode) ? 0600 : 0666);
    if (fd < 0 || copy_data(source, fd, status, copy->threads, copy->state) < 0 ||
        (copy->rivalry && rivalry_mark(copy->rivalry, fd) < 0) ||
        (S_ISREG(status->st_mode) && copy_attributes(fd, status) < 0) ||
        (copy->durable && !hidden && fsync(fd) < 0) ||
        (nameless &&
         linkat(AT_FDCWD, path_of_fd(fd).text, draft->folder, draft->name, AT_SYMLINK_FOLLOW) < 0))
        return -1;
    /* NFS reports a full disk here. */
    return close(TAKE_FD(fd));
}

static int write_file(const struct draft *draft, int source)
{
    int result = write_file_once(draft, source);

    if (result == 0 || errno != ESPIPE || lseek(source, 0, SEEK_SET) < 0)
        return result;
    unlinkat(draft->folder, draft->name, 0);
    return write_file_once(draft, source);
}

static int copy_file(const struct draft *draft)
{
    const struct item *item = draft->item;
    const char *first = has_other_names(item) ? find_first_name(draft->walk, item) : NULL;

    if (first && linkat(draft->walk->top, first, draft->folder, draft->name, 0) == 0)
        return 0;

    AUTO_CLOSE int source =
        openat(item->folder->from, item->name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);

    return source < 0 ? -1 : write_file(draft, source);
}

static int copy_link_or_fifo(const struct draft *draft)
{
    const struct item *item = draft->item;
    const struct timespec times[] = {item->status.st_atim, item->status.st_mtim};
    char target[PATH_MAX] = "";

    if (S_ISFIFO(item->status.st_mode)) {
        if (mkfifoat(draft->folder, draft->name, 0600) < 0 ||
            fchmodat(draft->folder, draft->name, item->status.st_mode & 0777, 0) < 0)
            return -1;
    } else if (readlinkat(item->folder->from, item->name, target, sizeof target - 1) < 0 ||
               symlinkat(target, draft->folder, draft->name) < 0) {
        return -1;
    }
    utimensat(draft->folder, draft->name, times, AT_SYMLINK_NOFOLLOW);
    return 0;
}

int copy_entry(const struct item *item)
{
    pthread_mutex_t *inode = &item->folder->walk->inodes[item->status.st_ino % INODE_LOCKS];
    bool takes_turns = has_other_names(item);

    if (takes_turns)
        pthread_mutex_lock(inode);

    struct draft draft = begin_draft(item);
    int made = S_ISREG(item->status.st_mode) ? copy_file(&draft) : copy_link_or_fifo(&draft);
    int result = end_draft(&draft, made);

    if (takes_turns)
        pthread_mutex_unlock(inode);
    return result;
}

int copy_open_file(const struct item *item, int source)
{
    struct draft draft = begin_draft(item);

    return end_draft(&draft, write_file(&draft, source));
}
