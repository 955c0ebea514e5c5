/* Gives a run of a Slurm job its cell, or else a refusal for its tasks. Slurm would not pass the
 * reason on to the user, so these never fail.
 *
 * Whoever first knows the job's user builds it: the SPANK prolog, the extern step, or else
 * the first process to enter. */
#pragma once

#include "slurm/request.h"

/* As the job begins on this node: ends an earlier run's cell, and builds if the user is known. */
void slurm_job_start(const struct slurm_job *job, const struct config *config);
/* Before a process enters: builds the cell if the job is here and has none, or waits for its
 * builder. Options that have only just arrived (protocol.h) are applied. */
void slurm_job_provide(const struct slurm_job *job, const struct config *config, const char *parts);
/* Whether `parts`, which may be NULL, has any for this part of the job. When in doubt: yes. */
bool slurm_job_has_options(const struct slurm_job *job, const struct config *config,
                           const char *parts);
