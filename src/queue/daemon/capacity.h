/* Finds out what the machine has and can do. */
#pragma once

#include "queue/daemon/daemon.h"

/* Fails if no cell can be built here. Zero in `wanted` is as much as there is. */
int capacity_measure(struct daemon *daemon, struct amounts wanted);
/* Within a transaction: takes on scratch that has become free, for the jobs that were set aside. */
void capacity_review(struct daemon *daemon);
/* Only the GPUs, which may have come since. */
void capacity_review_gpus(struct daemon *daemon);
