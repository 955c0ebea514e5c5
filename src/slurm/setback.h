/* Slurm's side of cell/fault.h: what becomes of a job that this node cannot start now.
 *
 * Slurm's own answer, to a prolog that fails, is to hold the job. So the plugins never fail there.
 * A batch job is requeued, and any other waits for as long as its allocation lasts. It waits in its
 * first task, since the launch of a step times out on a node that is still in its prolog. */
#pragma once

#include "slurm/request.h"

struct attempt {
    /* Does the work, with settings that it may load afresh into `config`. Sets `shortfall` to the
     * cell's. */
    int (*make)(struct attempt *attempt);
    const struct slurm_job *job;
    const struct config *config;
    int64_t shortfall;
    bool is_in_prolog; /* so it fails with ETIME rather than wait */
    void *context;
};

/* Makes attempts until one succeeds. Fails if the user is to blame, or the job has been requeued or
 * has ended; the error is then for its tasks. Where several may come, take the job's turn first
 * (turns.h). */
int setback_see_through(struct attempt *attempt);
