/* What srun hands the launcher, on its command line: the options as NAME=VALUE, "--", and the
 * command. */
#pragma once

#include "base/text.h"

#include <stdint.h>

/* The first word for `jobcell-queue`. */
#define PLAN_VERB "tasks"

/* Options that only srun itself sets. */
#define PLAN_THREADS "threads-per-task"  /* CPUs, with those that are to stay idle */
#define PLAN_UNSUPERVISED "unsupervised" /* no daemon could give us a step, and we are srun */

struct task_plan {
    struct strings flags;
    char **command; /* ends with NULL */
    int64_t tasks;
};
