/* The requests that are for the queue's administrator alone: the user who runs the daemon. They are
 * within a transaction. */
#pragma once

#include "queue/daemon/daemon.h"
#include "queue/daemon/parts.h"

void administration_drain(struct daemon *daemon, const struct strings *request);
/* Plans one, or cancels it. The answer names the running jobs that may last into it. */
int administration_downtime(struct daemon *daemon, const struct strings *request,
                            struct strings *answer);
/* Suspends those of the jobs that run, or with `resume` lets them go on. One at least must run. */
int administration_suspend(struct daemon *daemon, const struct parts *parts,
                           const struct strings *request, struct strings *answer);
