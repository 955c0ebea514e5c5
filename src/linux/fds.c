#include "linux/fds.h"

#include "base/file.h"
#include "linux/syscalls.h"

#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdlib.h>

void fds_reserve_standard(void)
{
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR | O_CLOEXEC) < 0)
            return;
}

void fds_silence(int first, int last)
{
    int null = open("/dev/null", O_RDWR | O_CLOEXEC);

    for (int fd = first; null >= 0 && fd <= last; fd++)
        dup2(null, fd);
    if (null > STDERR_FILENO)
        close(null);
}

static void close_between(int first, int last)
{
    if (first > last || syscall(SYS_close_range, first, last, 0) == 0)
        return;

    AUTO_STRINGS struct strings names = {0};

    if (folder_list("/proc/self/fd", false, &names) < 0) {
        for (long fd = first, limit = sysconf(_SC_OPEN_MAX); fd <= last && fd < limit; fd++)
            close((int)fd);
    }
    STRINGS_EACH (name, &names) {
        long fd = strtol(name, NULL, 10);

        if (fd >= first && fd <= last)
            close((int)fd);
    }
}

void fds_close_except(const int *keep, size_t count)
{
    for (int first = STDERR_FILENO + 1;;) {
        int kept = INT_MAX;

        for (size_t i = 0; i < count; i++)
            if (keep[i] >= first && keep[i] < kept)
                kept = keep[i];
        close_between(first, kept - 1);
        if (kept == INT_MAX)
            return;
        first = kept + 1;
    }
}

int fds_write_waiting(int fd, const void *bytes, size_t length)
{
    for (size_t done = 0; done < length;) {
        ssize_t written = write(fd, (const char *)bytes + done, length - done);

        if (written >= 0)
            done += (size_t)written;
        else if (errno == EAGAIN)
            poll(&(struct pollfd){fd, POLLOUT}, 1, -1);
        else if (errno != EINTR)
            return -1;
    }
    return 0;
}
