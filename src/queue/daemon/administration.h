/* The requests that are for the queue's administrator alone: the user who runs the daemon. They are
 * within a transaction. */
#pragma once

#include "queue/daemon/daemon.h"

void administration_drain(struct daemon *daemon, const struct strings *request);
/* Plans one, or cancels it. The answer names the running jobs that may last into it. */
int administration_downtime(struct daemon *daemon, const struct strings *request,
                            struct strings *answer);
/* Suspends a job, or with `resume` lets it go on. */
int administration_suspend(struct daemon *daemon, int64_t id, const struct strings *request,
                           struct strings *answer);
