#include "slurm/turns.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/units.h"
#include "config/site.h"
#include "linux/event.h"
#include "linux/lock.h"

#include <errno.h>
#include <fcntl.h>

int turn_take(const char *node, int64_t number, int64_t deadline)
{
    AUTO_FREE char *name = text_format(".turns-%s", node);
    AUTO_FREE char *path = site_path(name);
    AUTO_CLOSE int fd = file_open_private(path, O_RDWR | O_CREAT);

    for (struct retry retry = retry_until(deadline);
         fd >= 0 && lock_try(fd, (int)(number & INT32_MAX)) < 0;) {
        if (error_code() != EAGAIN)
            return -1;
        if (event_interrupted() || !retry_wait(&retry))
            return TURN_IS_TAKEN;
    }
    return TAKE_FD(fd);
}

int turn_take_for_job(const char *node, const char *job)
{
    return turn_take(node, number_read(job, NULL), NEVER);
}
