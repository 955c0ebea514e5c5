/* What the container plugin does, in every release. job_container.c and namespace.c give it the
 * names and arguments that Slurm expects. Each returns 0 or -1. */
#pragma once

#include "plugins/helper.h"

int container_restore(void);
/* In the extern slurmstepd. Without the user, the cell is built when it is first entered. `record`
 * is that daemon's private one, which is only passed on, or NULL. */
int container_begin(uint32_t job, uid_t user, void *record);
/* `for_stepd`: this is slurmd's child, about to become a slurmstepd. */
int container_join(uint32_t job, uid_t user, bool for_stepd);
/* For pam_slurm_adopt: the cell's namespaces, mounts first and -1 for those that it lacks; or NULL.
 * Slurm expects us to own them, so they stay open until container_take_back. */
const int *container_lend(uint32_t job);
void container_take_back(void);
int container_end(uint32_t job);
