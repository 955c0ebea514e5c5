#include "linux/signals.h"

#include "base/error.h"

#include <stddef.h>
#include <sys/signalfd.h>

static sigset_t caller_mask;
static struct sigaction caller_sigchld;

static void wake(int number)
{
    (void)number;
}

void signals_init(void)
{
    sigset_t blocked;

    sigemptyset(&blocked);
    sigaddset(&blocked, SIGCHLD);
    sigaddset(&blocked, SIGPIPE);
    sigprocmask(SIG_BLOCK, &blocked, &caller_mask);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = wake}, &caller_sigchld);
}

int signals_intercept(void)
{
    sigset_t set;

    sigfillset(&set);
    sigprocmask(SIG_BLOCK, &set, NULL);
    sigdelset(&set, SIGCHLD);
    sigdelset(&set, SIGPIPE);

    int fd = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);

    return fd < 0 ? fail_errno("cannot watch for signals") : fd;
}

void signals_restore(void)
{
    sigaction(SIGCHLD, &caller_sigchld, NULL);
    sigprocmask(SIG_SETMASK, &caller_mask, NULL);
}

void signals_reset(void)
{
    sigset_t none;

    for (int number = 1; number < NSIG; number++)
        sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

bool signal_is_fatal(int number)
{
    struct sigaction action;

    switch (number) {
    case SIGCONT:
    case SIGTSTP:
    case SIGTTIN:
    case SIGTTOU:
    case SIGURG:
    case SIGWINCH:
        return false;
    default:
        return !sigismember(&caller_mask, number) && sigaction(number, NULL, &action) == 0 &&
               action.sa_handler != SIG_IGN;
    }
}

void signal_accept(int number)
{
    sigset_t only;

    sigemptyset(&only);
    sigaddset(&only, number);
    raise(number);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
    sigprocmask(SIG_BLOCK, &only, NULL);
}
