#include "linux/disk.h"

#include "base/memory.h"
#include "base/path.h"
#include "base/text.h"
#include "base/units.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum {
    FEWEST_INODES = 32
};

static char *nearest_existing(const char *folder)
{
    char *path = text_copy(folder);

    while (*path == '/' && path[1] && access(path, F_OK) < 0 && errno == ENOENT)
        text_replace(&path, path_parent(path));
    return path;
}

int disk_look(const char *folder, struct disk *disk)
{
    AUTO_FREE char *path = nearest_existing(folder);
    struct statvfs space;
    struct stat status;
    struct stat root;

    if (statvfs(path, &space) < 0 || stat(path, &status) < 0 || stat("/", &root) < 0)
        return fail_errno("cannot look at %s", path);
    *disk = (struct disk){
        .size = (int64_t)((space.f_blocks - space.f_bfree + space.f_bavail) * space.f_frsize),
        .free = (int64_t)(space.f_bavail * space.f_frsize),
        .free_inodes = space.f_files ? (int64_t)MIN(space.f_favail, INT64_MAX) : -1,
        .is_read_only = space.f_flag & ST_RDONLY,
        .is_root = status.st_dev == root.st_dev,
    };
    return 0;
}

int disk_check_room(const char *folder, const struct disk *disk)
{
    if (disk->is_read_only)
        return fail_with(EROFS, "%s is read-only", folder);
    /* A file system that reports no size, such as ramfs, passes. */
    if (disk->free < MIN(disk->size / 50, MIB))
        return fail_with(ENOSPC, "%s is full", folder);
    if (disk->free_inodes >= 0 && disk->free_inodes < FEWEST_INODES)
        return fail_with(ENOSPC, "%s is full: it has no inodes left", folder);
    return 0;
}

int disk_touch(const char *folder, bool takes_turns)
{
    static const struct timespec only_access[] = {{.tv_nsec = UTIME_NOW}, {.tv_nsec = UTIME_OMIT}};
    AUTO_FREE char *path = nearest_existing(folder);
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    struct stat status;

    /* Whoever can read a folder can lock it. */
    if (takes_turns && fstat(fd, &status) == 0 && text_equal(path, folder) &&
        !(status.st_mode & (S_IRGRP | S_IROTH)))
        flock(fd, LOCK_EX);
    if ((fd >= 0 && futimens(fd, only_access) == 0) || errno == EPERM || errno == EACCES)
        return 0;
    return fail_errno("cannot write to %s", path);
}
