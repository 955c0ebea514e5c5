/* What srun, the daemon, a step's supervisor and its launcher say to each other.
 *
 *     srun ── request `step` ──> daemon ── starts ──> supervisor ── launcher ── tasks
 *       └──────────────── attachment ──────────────────┘            (in the cell)
 *
 * The daemon only checks whose job it is. From then on the step does without it.
 *
 * On the attachment (job/attachment.h) srun sends `signal` and `end`. The supervisor sends
 * `waiting`, `started` (the step's number), `ending` and `out_of_memory`, and last of all
 * `exit_code`, `refusal`, or `crowded` if srun is to ask again later. A step whose srun has gone is
 * killed. */
#pragma once

#include <signal.h>

enum {
    /* What `jobcell step` is given beside its job, which is its standard input. */
    STEP_ATTACHMENT_FD = 3,
    STEP_REQUEST_FD = 4,

    MOST_STEPS_OF_JOB = 40000,
};

/* Sent with sigqueue, by the daemon to a supervisor and by that to its launcher. The value is the
 * signal for the step's processes, which may be one that could not be caught and passed on. */
#define SIGNAL_FOR_STEP SIGRTMIN
