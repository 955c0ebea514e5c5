/* The life of a Slurm job's cell, as the plugins drive it. Each call may be repeated. */
#pragma once

#include "slurm/request.h"

/* Gives this run of the job a cell, or else a refusal for its tasks. Slurm would not pass the
 * reason on to the user, so this never fails. */
void slurm_job_start(const struct slurm_job *job, const struct config *config);
/* Logs the current error, and drains the node, which would otherwise fail one job after another. */
void slurm_node_give_up(const struct slurm_job *job, const struct config *config);

/* Fails with ENOENT if no cell of Slurm's has that id. */
int slurm_job_open(const struct slurm_job *job, const struct config *config, struct cell **cell);
/* Opens the cell and its namespaces. The first task does the stage-in, and the others wait for it.
 */
int slurm_job_enter(const struct slurm_job *job, const struct config *config, bool is_task,
                    struct cell **cell);

/* Logs its own failures, and leaves them to the warden. Called for a slurmstepd, it first waits for
 * the job's other steps. Returns whether a stage-out has failed. */
bool slurm_job_finish(const struct slurm_job *job, const struct config *config);

/* When slurmd starts: sweeps, and lifts a drain of ours that has lost its cause in a reboot. */
void slurm_node_restore(const struct config *config);
