/* Turns srun's options into a step: the request for its supervisor, and the plan for its launcher.
 */
#pragma once

#include "base/text.h"

#include <stdint.h>

/* Set for an srun that is the command of the job that it has submitted. */
#define QUEUED_SRUN_VARIABLE "JOBCELL_SRUN"

/* Refuses what no step could be given, and drops a --pty that has no terminal. */
int step_options_check(struct strings *flags);
int step_options_list_mpi(void);
/* --immediate, or NEVER. */
int step_options_patience(const struct strings *flags, int64_t *patience);

/* In the job that the flags have as `jobid`. Returns the exit status, or -1. With the flag
 * `silent`, nothing is said of a task that fails. */
int step_options_run(const struct strings *given, const struct strings *command,
                     const char *speaker);
