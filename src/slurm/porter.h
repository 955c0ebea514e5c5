/* With EntireStepInNS or PrivatePIDs, a slurmstepd is in the cell, and so is the helper that its
 * plugins start. From there it cannot reach the host's records, files and processes. So such a cell
 * has a porter: a process on the host that listens on a socket which only root in that cell can
 * see, and starts the helper outside. It is one of the cell's processes, and ends with them. */
#pragma once

#include "slurm/request.h"

/* Starts one unless it is there. The cell's namespaces must be open. */
int porter_provide(struct cell *cell);

/* Returns 1 if we are in such a cell and its porter has taken over this call, with our standard
 * output and error, and 0 if we are not. */
int porter_hand_over(const struct slurm_job *job, const struct config *config, const char *verb);
