#include "linux/interrupt.h"

#include "linux/event.h"
#include "linux/signals.h"

#include <signal.h>
#include <sys/signalfd.h>
#include <unistd.h>

static struct duty duty;
static int caught;
static bool *hangup_flag;

static void attend(void *context)
{
    struct signalfd_siginfo info;

    (void)context;
    while (read(duty.fds[0], &info, sizeof info) == sizeof info) {
        if (info.ssi_signo == SIGHUP && hangup_flag) {
            *hangup_flag = true;
        } else if (signal_is_fatal((int)info.ssi_signo)) {
            caught = (int)info.ssi_signo;
            duty.interrupted = true;
        } else if (info.ssi_signo == SIGTSTP) {
            signal_accept(SIGTSTP);
        }
    }
}

int interrupt_catch(void)
{
    duty = (struct duty){.fds = {signals_intercept(), -1}, .attend = attend};
    event_set_duty(&duty);
    return duty.fds[0] < 0 ? -1 : 0;
}

void interrupt_note_hangups(bool *flag)
{
    hangup_flag = flag;
}

void interrupt_obey(void)
{
    if (caught)
        signal_accept(caught);
}
