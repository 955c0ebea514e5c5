/* Our own signal state, kept apart from the caller's so that a job can have that back. */
#pragma once

#include <signal.h>
#include <stdbool.h>

/* Saves the caller's state, makes SIGCHLD wake event_wait, and blocks SIGPIPE. */
void signals_init(void);
/* Blocks every signal. Returns a descriptor from which all but SIGCHLD and SIGPIPE are read. */
int signals_intercept(void);
/* Gives this process the caller's state again, before an exec. */
void signals_restore(void);
/* Nothing blocked and nothing ignored: for a program that must owe nothing to the caller. */
void signals_reset(void);

/* Whether a signal would have ended a program started in our place. */
bool signal_is_fatal(int number);
/* Lets one intercepted signal act on this process. After a stop, returns once it is continued. */
void signal_accept(int number);
