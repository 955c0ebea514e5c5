/* Changes to jobs that have been submitted, within a transaction. */
#pragma once

#include "queue/daemon/daemon.h"
#include "queue/daemon/parts.h"
#include "queue/store/backlog.h"

/* For the request `update`, from a user who owns the jobs or is root. It checks all that is asked,
 * and leaves the work on each job to the backlog. */
int changes_request(struct daemon *daemon, int64_t uid, const struct parts *parts,
                    const struct strings *request);
/* Fails unless a running job's cell can be given another time limit, or be suspended. */
int changes_check_timing(const struct daemon *daemon, int64_t id);
