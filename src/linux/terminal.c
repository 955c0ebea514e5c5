#include "linux/terminal.h"

#include "base/error.h"
#include "base/memory.h"
#include "linux/ioctl_filter.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <unistd.h>

static int open_terminal(void)
{
    return open("/dev/tty", O_RDONLY | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
}

int terminal_forbid_typing(void)
{
    AUTO_CLOSE int terminal = open_terminal();

    if (terminal < 0 && errno == ENXIO && !isatty(0) && !isatty(1) && !isatty(2))
        return 0;
    if (ioctl_filter_forbid((const unsigned[]){TIOCSTI, TIOCLINUX, 0}, -1) < 0)
        return fail_errno("cannot shield the terminal from another user's job");
    return 0;
}

bool terminal_is_ours(void)
{
    AUTO_CLOSE int terminal = open_terminal();

    return terminal >= 0 && tcgetpgrp(terminal) == getpgrp();
}

void terminal_reclaim(void)
{
    AUTO_CLOSE int terminal = open_terminal();
    pid_t foreground = tcgetpgrp(terminal);

    if (foreground > 1 && killpg(foreground, 0) < 0 && errno == ESRCH)
        tcsetpgrp(terminal, getpgrp());
}

void terminal_give(pid_t group)
{
    AUTO_CLOSE int terminal = open_terminal();

    tcsetpgrp(terminal, group);
}

int terminal_adopt(int fd)
{
    return setsid() < 0 || ioctl(fd, TIOCSCTTY, 0) < 0 ? fail_errno("cannot take the terminal") : 0;
}
