/* Answers questions about the jobs and the node. Anybody may ask, so what is a user's own is given
 * only to that user and to root. */
#pragma once

#include "queue/daemon/daemon.h"

/* One page of jobs, each starting with its `id`. A target of 0 is every job. */
void list_jobs(struct daemon *daemon, int64_t uid, struct target target,
               const struct strings *request, struct strings *answer);
