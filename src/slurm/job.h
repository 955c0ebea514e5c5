/* The life of a Slurm job's cell, as the plugins drive it. Each call may be repeated. */
#pragma once

#include "slurm/request.h"

/* Fails with ENOENT if no cell of Slurm's has that id. */
int slurm_job_open(const struct slurm_job *job, const struct config *config, struct cell **cell);
/* When in doubt: yes. */
bool slurm_job_has_other_steps(const struct slurm_job *job, const char *node);
/* If we were started by the job's slurmstepd, we are in the job's cgroup, which the cell adopts. */
int slurm_job_note_stepd(const struct slurm_job *job, struct cell *cell);
/* Logs its own failures, and leaves them to the warden. */
void slurm_job_end_cell(struct cell *cell);

/* Opens the cell and its namespaces. The first task does the stage-in, and the others wait for it.
 */
int slurm_job_enter(const struct slurm_job *job, const struct config *config, bool is_task,
                    struct cell **cell);
/* Lets the plugins enter by themselves from now on, if the cell allows it: shortcut.h. */
void slurm_job_leave_shortcut(struct cell *cell);

/* Logs its own failures, and leaves them to the warden. Called for a slurmstepd, it first waits for
 * the job's other steps. Returns whether a stage-out has failed. */
bool slurm_job_finish(const struct slurm_job *job, const struct config *config);
