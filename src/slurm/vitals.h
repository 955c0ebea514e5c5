/* The evidence on whether a slurmstepd will ever end. One look can only acquit it: to be hung, it
 * must be found `idle` again and again, with the same `pulse`. */
#pragma once

#include "slurm/stepd.h"

enum activity {
    /* It has a task or another child, has output that nobody has read, waits for a disk or a
     * clock, or is in a debugger. */
    ACTIVITY_AT_WORK,
    ACTIVITY_IDLE,
    /* It is stopped or waits for a mutex, and its tasks run on. Or it is the extern step, which has
     * nothing to do while its job lasts. Either is as it should be until the job is over. */
    ACTIVITY_IDLE_IF_OVER,
};

struct vitals {
    enum activity activity;
    int64_t pulse; /* changes whenever its main thread does something */
    bool is_stopped;
};

struct vitals vitals_take(const struct stepd *stepd);
/* For a bug report: its threads, and how its tasks ended if it has not reaped them. */
char *vitals_describe(const struct stepd *stepd);
