/* Mounts a folder so that each request for it takes a millisecond, as with a file server that
 * answers many at once.
 *
 *   slow-disk FOLDER MOUNTPOINT        it stays in the foreground until it is unmounted */
#define FUSE_USE_VERSION 312
#include <dirent.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <fuse3/fuse.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    ROUND_TRIP_MICROSECONDS = 1000
};

static void travel(void)
{
    usleep(ROUND_TRIP_MICROSECONDS);
}

/* The folder is the working directory. */
static const char *beneath(const char *path)
{
    return path[1] ? &path[1] : ".";
}

static int answer(long result)
{
    int code = errno;

    travel();
    return result < 0 ? -code : (int)result;
}

static int look_at(const char *path, struct stat *status, struct fuse_file_info *file)
{
    (void)file;
    return answer(lstat(beneath(path), status));
}

static int list(const char *path, void *reply, fuse_fill_dir_t fill, off_t offset,
                struct fuse_file_info *file, enum fuse_readdir_flags flags)
{
    struct dirent **entries = NULL;
    int count = scandir(beneath(path), &entries, NULL, NULL);

    (void)offset, (void)file, (void)flags;
    for (int i = 0; i < count; i++) {
        const struct stat kind = {.st_mode = (mode_t)DTTOIF(entries[i]->d_type)};

        fill(reply, entries[i]->d_name, &kind, 0, 0);
        free(entries[i]);
    }
    free(entries);
    return answer(count < 0 ? -1 : 0);
}

static int create(const char *path, mode_t mode, struct fuse_file_info *file)
{
    int fd = open(beneath(path), file->flags, mode);

    file->fh = (uint64_t)fd;
    return answer(fd < 0 ? -1 : 0);
}

static int open_file(const char *path, struct fuse_file_info *file)
{
    return create(path, 0, file);
}

static int read_file(const char *path, char *bytes, size_t size, off_t offset,
                     struct fuse_file_info *file)
{
    (void)path;
    return answer(pread((int)file->fh, bytes, size, offset));
}

static int write_file(const char *path, const char *bytes, size_t size, off_t offset,
                      struct fuse_file_info *file)
{
    (void)path;
    return answer(pwrite((int)file->fh, bytes, size, offset));
}

static int close_file(const char *path, struct fuse_file_info *file)
{
    (void)path;
    return close((int)file->fh);
}

static int make_folder(const char *path, mode_t mode)
{
    return answer(mkdir(beneath(path), mode));
}

static int remove_entry(const char *path)
{
    return answer(remove(beneath(path)));
}

static int move(const char *from, const char *to, unsigned flags)
{
    return answer(renameat2(AT_FDCWD, beneath(from), AT_FDCWD, beneath(to), flags));
}

static int set_mode(const char *path, mode_t mode, struct fuse_file_info *file)
{
    (void)file;
    return answer(chmod(beneath(path), mode));
}

static int set_owner(const char *path, uid_t uid, gid_t gid, struct fuse_file_info *file)
{
    (void)file;
    return answer(lchown(beneath(path), uid, gid));
}

static int set_times(const char *path, const struct timespec times[2], struct fuse_file_info *file)
{
    (void)file;
    return answer(utimensat(AT_FDCWD, beneath(path), times, AT_SYMLINK_NOFOLLOW));
}

int main(int argc, char **argv)
{
    static const struct fuse_operations operations = {
        .getattr = look_at,
        .readdir = list,
        .create = create,
        .open = open_file,
        .read = read_file,
        .write = write_file,
        .release = close_file,
        .mkdir = make_folder,
        .unlink = remove_entry,
        .rmdir = remove_entry,
        .rename = move,
        .chmod = set_mode,
        .chown = set_owner,
        .utimens = set_times,
    };
    struct fuse_args options = FUSE_ARGS_INIT(1, argv);

    if (argc != 3)
        errx(2, "usage: slow-disk FOLDER MOUNTPOINT");

    struct fuse *server = fuse_new(&options, &operations, sizeof operations, NULL);
    struct fuse_loop_config *threads = fuse_loop_cfg_create();

    if (!server || !threads || fuse_mount(server, argv[2]) != 0 || chdir(argv[1]) < 0)
        err(1, "cannot serve %s on %s", argv[1], argv[2]);
    fuse_loop_cfg_set_max_threads(threads, 64);
    return fuse_loop_mt(server, threads) != 0;
}
