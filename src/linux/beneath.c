#include "linux/beneath.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/path.h"
#include "linux/syscalls.h"

#include <fcntl.h>

/* st_dev would miss a bind mount, and mistake a btrfs subvolume for a mount. */
static int64_t mount_id(int fd)
{
    return file_read_number("/proc/self/fdinfo", path_name(path_of_fd(fd).text), "mnt_id:");
}

static int open_and_compare(int folder, const char *name, int flags)
{
    AUTO_CLOSE int fd = openat(folder, name, flags);

    if (fd < 0)
        return -1;

    int64_t inner = mount_id(fd);
    int64_t outer = mount_id(folder);

    if (inner >= 0 && inner == outer)
        return TAKE_FD(fd);
    errno = inner < 0 || outer < 0 ? EIO : EXDEV;
    return -1;
}

int open_beneath(int folder, const char *name, int flags)
{
    static _Atomic bool lacks_openat2;

    flags |= O_NOFOLLOW | O_CLOEXEC;
    if (!lacks_openat2) {
        struct {
            uint64_t flags, mode, resolve;
        } how = {.flags = (uint64_t)flags, .resolve = 0x01 /* RESOLVE_NO_XDEV */};
        int fd = (int)syscall(SYS_openat2, folder, name, &how, sizeof how);

        /* Some container runtimes answer EPERM to calls that they do not know. */
        if (fd >= 0 || (errno != ENOSYS && errno != EPERM))
            return fd;
        lacks_openat2 = errno == ENOSYS;
    }
    return open_and_compare(folder, name, flags);
}
