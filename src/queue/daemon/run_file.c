#include "queue/daemon/run_file.h"

#include "base/file.h"
#include "base/memory.h"
#include "linux/lock.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>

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
