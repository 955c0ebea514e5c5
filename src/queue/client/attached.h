/* Stands in for a job that has our input and output, from its submission to its end. If we die, the
 * daemon cancels it. */
#pragma once

#include "job/spec.h"

struct manner {
    bool with_terminal;
    /* Those that are not meant to end us go to the job, once it runs. */
    bool passes_signals;
    int64_t patience; /* for its start, or NEVER */

    /* Optional: the command's name, for Slurm's lines on a job that has to wait. */
    const char *speaker;
    bool announces_grant; /* as salloc does */
};

/* Returns the job's exit status, or -1. */
int attached_run(struct spec *spec, const struct manner *manner);
