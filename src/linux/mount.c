#include "linux/mount.h"

#include "base/memory.h"
#include "base/path.h"
#include "base/text.h"

#include <inttypes.h>
#include <linux/magic.h>
#include <sys/mount.h>
#include <sys/statfs.h>
#include <sys/statvfs.h>

int mount_tmpfs(const char *source, const char *target, unsigned mode, int64_t size)
{
    AUTO_FREE char *options =
        size ? text_format("mode=%o,size=%" PRId64, mode, size) : text_format("mode=%o", mode);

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

int mount_disarm(const char *target)
{
    unsigned long flags = MS_REMOUNT | MS_BIND | MS_NOSUID | MS_NODEV;
    struct statvfs status;

    /* A remount clears the flags that it does not name, and noexec is the site's choice. */
    if (statvfs(target, &status) < 0 ||
        mount(NULL, target, NULL, flags | (status.f_flag & ST_NOEXEC ? MS_NOEXEC : 0), NULL) < 0)
        return fail_errno("cannot make %s nosuid", target);
    return 0;
}

bool mount_is_local(int fd)
{
    enum {
        XFS = 0x58465342
    };
    struct statfs status;

    if (fstatfs(fd, &status) < 0)
        return false;
    unsigned type = (unsigned)status.f_type;
    return type == EXT4_SUPER_MAGIC || type == XFS || type == BTRFS_SUPER_MAGIC ||
           type == TMPFS_MAGIC || type == OVERLAYFS_SUPER_MAGIC;
}
