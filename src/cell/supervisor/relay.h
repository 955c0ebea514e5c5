/* Makes the process that the caller started stand in for the job.
 *
 * The job is in the caller's process group, so the terminal reaches it directly. What is sent to
 * the stand-in alone is passed on, and when the job is stopped the stand-in stops too, so that
 * the shell sees it. */
#pragma once

#include "linux/child.h"

struct relay {
    int signal_fd;
    pid_t ignored_sender;
    unsigned stops_seen;
    bool stop_requested;
    bool had_terminal;
    bool saw_ctrl_c;
    bool alone; /* a shell's foreground job by itself, so the job may have the terminal */
};

/* From here on, no signal but KILL and STOP acts on this process. */
int relay_start(struct relay *relay);
/* The next signal that the job should have and has not had, or 0. `job` is 0 if there is none. */
int relay_next_signal(struct relay *relay, pid_t job);
/* If the terminal has stopped the job, stops this process too, until it is continued. */
void relay_mirror_stop(struct relay *relay, const struct child *job);
/* `job_signal` is the one that ended the job, or -1. If it came from Ctrl-C, it ends this process
 * too: a shell leaves a loop or a script only for a command that died of it. `interrupt` is a
 * signal that has cut our own work short, or 0. */
void relay_finish(struct relay *relay, int job_signal, int interrupt);
