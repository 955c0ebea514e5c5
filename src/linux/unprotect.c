#include "linux/unprotect.h"

#include "base/memory.h"
#include "base/path.h"
#include "linux/beneath.h"

#include <fcntl.h>
#include <linux/btrfs.h>
#include <linux/fs.h>
#include <stdint.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

static void clear_flags(int fd)
{
    const int protecting = FS_IMMUTABLE_FL | FS_APPEND_FL;
    int flags = 0;

    if (ioctl(fd, FS_IOC_GETFLAGS, &flags) == 0 && (flags & protecting)) {
        flags &= ~protecting;
        ioctl(fd, FS_IOC_SETFLAGS, &flags);
    }
}

void unprotect_folder(int folder)
{
    uint64_t flags = 0;

    if (ioctl(folder, BTRFS_IOC_SUBVOL_GETFLAGS, &flags) == 0 && (flags & BTRFS_SUBVOL_RDONLY)) {
        flags &= ~BTRFS_SUBVOL_RDONLY;
        ioctl(folder, BTRFS_IOC_SUBVOL_SETFLAGS, &flags);
    }
    clear_flags(folder);
    fchmod(folder, S_IRWXU);
}

void unprotect_entry(int folder, const char *name)
{
    /* O_PATH first: really opening a device or a FIFO could do anything. */
    AUTO_CLOSE int entry = open_beneath(folder, name, O_PATH);
    struct stat status;

    if (entry < 0 || fstat(entry, &status) < 0)
        return;
    if (S_ISDIR(status.st_mode))
        chmod(path_of_fd(entry).text, S_IRWXU);
    else if (!S_ISREG(status.st_mode) || status.st_nlink != 1)
        return; /* a file with another name may be somebody else's */

    AUTO_CLOSE int opened = open(path_of_fd(entry).text, O_RDONLY | O_NONBLOCK | O_CLOEXEC);

    if (opened >= 0)
        clear_flags(opened);
}
