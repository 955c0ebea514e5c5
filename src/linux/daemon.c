#include "linux/daemon.h"

#include "base/log.h"
#include "linux/fds.h"
#include "linux/signals.h"

#include <sys/prctl.h>
#include <unistd.h>

void daemon_detach(const char *name, const int *keep, size_t count)
{
    setsid();
    if (chdir("/") < 0)
        log_trace("cannot leave the working directory");
    fds_close_except(keep, count);
    fds_silence(STDIN_FILENO, STDERR_FILENO);
    signals_reset();
    signals_init();
    prctl(PR_SET_NAME, name);
    log_set_unattended();
}
