#include "linux/lock.h"

#include "base/error.h"

#include <fcntl.h>
#include <unistd.h>

static struct flock range(short type, int byte)
{
    return (struct flock){.l_type = type, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1};
}

static int take(int fd, struct flock lock)
{
    return TEMP_FAILURE_RETRY(fcntl(fd, F_OFD_SETLK, &lock)) < 0 ? fail_errno("cannot lock") : 0;
}

int lock_try(int fd, int byte)
{
    return take(fd, range(F_WRLCK, byte));
}

int lock_try_shared(int fd, int byte)
{
    return take(fd, range(F_RDLCK, byte));
}

void lock_drop(int fd, int byte)
{
    struct flock lock = range(F_UNLCK, byte);

    fcntl(fd, F_OFD_SETLK, &lock);
}

bool lock_is_taken(int fd, int byte)
{
    struct flock lock = range(F_WRLCK, byte);

    return fcntl(fd, F_OFD_GETLK, &lock) < 0 || lock.l_type != F_UNLCK;
}
