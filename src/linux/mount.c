#include "linux/mount.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/path.h"
#include "base/text.h"
#include "linux/mountinfo.h"
#include "linux/syscalls.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/statvfs.h>
#include <unistd.h>

int mount_tmpfs(const char *source, const char *target, unsigned mode, int64_t size)
{
    return mount_tmpfs_with(source, target, mode, size, NULL);
}

int mount_tmpfs_with(const char *source, const char *target, unsigned mode, int64_t size,
                     const char *more)
{
    /* An empty file counts for nothing towards the size, but takes this much of the kernel's. */
    enum {
        BYTES_PER_FILE = 1024,
        FEWEST_FILES = 64
    };
    AUTO_FREE char *cap = size ? text_format(",size=%" PRId64 ",nr_inodes=%" PRId64, size,
                                             size / BYTES_PER_FILE + FEWEST_FILES)
                               : text_copy("");
    AUTO_FREE char *options =
        text_format("mode=%o%s%s%s", mode, more ? "," : "", more ? more : "", cap);

    if (mount(source, target, "tmpfs", MS_NOSUID | MS_NODEV, options) < 0)
        return fail_errno("cannot mount a tmpfs on %s", target);
    return 0;
}

int mount_bind(int source_fd, const char *target)
{
    if (mount(path_of_fd(source_fd).text, target, NULL, MS_BIND | MS_REC, NULL) < 0)
        return fail_errno("cannot mount on %s", target);
    return 0;
}

int mount_disarm(const char *target, unsigned long more)
{
    unsigned long flags = MS_REMOUNT | MS_BIND | MS_NOSUID | MS_NODEV | more;
    struct statvfs status;

    /* A remount clears the flags that it does not name, and noexec is the site's choice. */
    if (statvfs(target, &status) < 0 ||
        mount(NULL, target, NULL, flags | (status.f_flag & ST_NOEXEC ? MS_NOEXEC : 0), NULL) < 0)
        return fail_errno("cannot make %s nosuid", target);
    return 0;
}

static bool is_under_remote_mount(const char *path)
{
    static const char remote_types[] = "nfs nfs4 cifs smb3 lustre gpfs beegfs ceph 9p fuse autofs";
    AUTO_FREE char *mounts = file_read("/proc/self/mountinfo");
    struct mount_entry mount;
    size_t longest = 0;
    bool remote = false;

    for (char *cursor = mounts; mountinfo_next(&cursor, &mount);) {
        if (!path_within(path, mount.point) || strlen(mount.point) < longest)
            continue;
        longest = strlen(mount.point);
        remote = text_has_word(remote_types, " ", mount.type) || text_after(mount.type, "fuse.");
    }
    return remote;
}

/* The quick answer, from the kernel's caches alone. Lustre makes up a device number, so it must be
 * that of a real block device. */
static bool is_known_to_be_on_disk(const char *path)
{
    struct {
        uint64_t flags, mode, resolve;
    } how = {.flags = O_PATH | O_CLOEXEC, .resolve = 0x20 /* RESOLVE_CACHED */};
    AUTO_CLOSE int fd = (int)syscall(SYS_openat2, AT_FDCWD, path, &how, sizeof how);
    struct statx status;

    if (fd < 0 || statx(fd, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, 0, &status) < 0)
        return false;

    AUTO_FREE char *device =
        text_format("/sys/dev/block/%u:%u", status.stx_dev_major, status.stx_dev_minor);

    return lstat(device, &(struct stat){0}) == 0;
}

/* Follows one link at a time, and stops before it would touch a server. */
bool mount_seems_remote(const char *path)
{
    enum {
        MOST_LINKS = 16
    };
    AUTO_FREE char *rest = text_copy(path);
    size_t checked = 0;

    if (is_known_to_be_on_disk(path))
        return false;

    for (int links = 0; links < MOST_LINKS && !is_under_remote_mount(rest); links++) {
        char target[PATH_MAX] = "";
        AUTO_FREE char *head = NULL;

        do {
            if (!rest[checked])
                return false;
            checked += 1 + strcspn(rest + checked + 1, "/");
            text_replace(&head, text_copy_part(rest, checked));
        } while (readlink(head, target, sizeof target - 1) < 0);

        AUTO_FREE char *parent = path_parent(head);
        AUTO_FREE char *joined =
            text_format("%s/%s%s", *target == '/' ? "" : parent, target, rest + checked);

        text_replace(&rest, path_tidy(joined));
        checked = 0;
    }
    return true;
}

static bool is_of_type(const char *path, long type)
{
    struct statfs status;

    return statfs(path, &status) == 0 && status.f_type == type;
}

bool mount_is_nfs(const char *path)
{
    return is_of_type(path, NFS_SUPER_MAGIC);
}

bool mount_is_tmpfs(const char *path)
{
    return is_of_type(path, TMPFS_MAGIC);
}

int64_t mount_namespace_id(int namespace_fd)
{
    uint64_t id = 0;

    return ioctl(namespace_fd, _IOR(0xb7, 5, uint64_t) /* NS_GET_MNTNS_ID */, &id) < 0
               ? 0
               : (int64_t)id;
}

int mount_namespace_exists(int64_t id)
{
    struct {
        uint32_t size, spare;
        uint64_t mount, after, namespace;
    } request = {
        .size = sizeof request, .mount = UINT64_MAX /* the root */, .namespace = (uint64_t)id};
    uint64_t first = 0;

    if (!id)
        return -1;
    if (syscall(SYS_listmount, &request, &first, 1, 0) >= 0)
        return 1;
    return errno == ENOENT ? 0 : -1;
}
