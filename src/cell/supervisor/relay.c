#include "cell/supervisor/relay.h"

#include "base/memory.h"
#include "linux/signals.h"
#include "linux/terminal.h"

#include <sys/signalfd.h>
#include <unistd.h>

int relay_start(struct relay *relay)
{
    *relay = (struct relay){.signal_fd = signals_intercept(), .had_terminal = terminal_is_ours()};
    relay->alone = relay->had_terminal && getpgrp() == getpid() && isatty(STDIN_FILENO) &&
                   isatty(STDOUT_FILENO) && isatty(STDERR_FILENO);
    return relay->signal_fd < 0 ? -1 : 0;
}

static bool reached_job(const struct signalfd_siginfo *info, pid_t job)
{
    /* A job that signals us is signalling its whole group. */
    if (info->ssi_code != SI_KERNEL)
        return (pid_t)info->ssi_pid == job;
    /* Timers that we inherited are the job's, and a hang-up goes to the session leader alone. */
    if (info->ssi_signo == SIGALRM ||
        ((info->ssi_signo == SIGHUP || info->ssi_signo == SIGCONT) && getsid(0) == getpid()))
        return false;
    return getpgid(job) == getpgrp();
}

/* What the shell's fg or bg did for our process group, for a job that has its own. */
static void continue_group(pid_t job)
{
    if (terminal_is_ours())
        terminal_give(job);
    killpg(job, SIGCONT);
}

int relay_next_signal(struct relay *relay, pid_t job)
{
    struct signalfd_siginfo info;

    while (read(relay->signal_fd, &info, sizeof info) == sizeof info) {
        int number = (int)info.ssi_signo;

        if (number == SIGTSTP || number == SIGCONT)
            relay->stop_requested = number == SIGTSTP;
        relay->saw_ctrl_c |= number == SIGINT && info.ssi_code == SI_KERNEL;
        if (relay->ignored_sender && (pid_t)info.ssi_pid == relay->ignored_sender)
            continue;
        if (number == SIGCONT && job && relay->alone && getpgid(job) == job)
            continue_group(job);
        else if (!job || !reached_job(&info, job))
            return number;
    }
    return 0;
}

void relay_mirror_stop(struct relay *relay, const struct child *job)
{
    unsigned stops = job->stops;
    int number = job->stop_signal;

    if (stops == relay->stops_seen)
        return;
    relay->stops_seen = stops;
    /* Programs such as top answer Ctrl-Z by sending themselves STOP. Any other STOP is somebody
     * else's business with the job. */
    if (number == SIGSTOP)
        number = relay->stop_requested ? SIGTSTP : 0;
    if (number)
        signal_accept(number);
}

void relay_finish(struct relay *relay, int job_signal, int interrupt)
{
    bool ended_job = (relay->saw_ctrl_c || relay->alone) && job_signal == SIGINT;
    bool ended_our_work = relay->saw_ctrl_c && interrupt == SIGINT;

    if (relay->had_terminal)
        terminal_reclaim();
    close_fd(&relay->signal_fd);
    /* A session's leader has no shell above it. */
    if ((ended_job || ended_our_work) && getsid(0) != getpid())
        signal_accept(SIGINT);
}
