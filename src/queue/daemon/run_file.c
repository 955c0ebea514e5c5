#include "queue/daemon/run_file.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/memory.h"
#include "linux/lock.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/stat.h>

char *run_file_path(const struct daemon *daemon, int64_t id)
{
    return text_format("%s/runs/%" PRId64, daemon->folder, id);
}

bool run_file_is_locked(const struct daemon *daemon, int64_t id)
{
    AUTO_FREE char *path = run_file_path(daemon, id);
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);

    return fd >= 0 ? lock_is_taken(fd, 0) : errno != ENOENT;
}

char *run_file_read(const struct daemon *daemon, int64_t id)
{
    AUTO_FREE char *path = run_file_path(daemon, id);
    char *text = file_read(path);

    return !text && error_code() == ENOENT ? text_copy("") : text;
}

int64_t run_file_time(const struct daemon *daemon, int64_t id)
{
    AUTO_FREE char *path = run_file_path(daemon, id);
    int64_t now = clock_calendar();
    struct stat status;

    if (stat(path, &status) < 0)
        return now;
    return MIN(now, status.st_mtim.tv_sec * SECOND + status.st_mtim.tv_nsec / 1000000);
}

struct process_ref run_file_front(const struct daemon *daemon, int64_t id)
{
    AUTO_FREE char *text = run_file_read(daemon, id);
    struct process_ref front = {0};
    char *end = NULL;

    if (text) {
        front.pid = strtoll(text, &end, 10);
        front.start = strtoll(end, NULL, 10);
    }
    return front;
}
