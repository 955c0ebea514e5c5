/* Takes a job into the queue, or says why it could never run. */
#pragma once

#include "queue/daemon/daemon.h"

#define LONGEST_LABEL 4096
#define FARTHEST_TIME (100 * (366 * DAY))

/* Within a transaction. Returns the id. The jobs are there once its backlog is done.
 * Warnings go to `answer`. */
int64_t admit_job(const struct daemon *daemon, const struct strings *items, int64_t uid,
                  struct strings *answer);
/* Whether a user may give a job that niceness. */
int admission_check_nice(int64_t nice, int64_t uid);
