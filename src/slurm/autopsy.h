/* Keeps what a bug report on a hung slurmstepd needs, in DATA/NODE/hung-steps. */
#pragma once

#include "config/config.h"
#include "slurm/stepd.h"

/* Logs where it is, or if it cannot be written, the report itself. */
void autopsy_keep(const struct config *config, const struct stepd *stepd, const char *problem);
