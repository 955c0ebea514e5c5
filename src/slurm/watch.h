/* What a sweep and a check do for the live cells of Slurm jobs: find those whose run is over, and
 * the steps whose slurmstepd hangs. */
#pragma once

#include "cell/overseer.h"

void watch_slurm_jobs(const struct config *config, const struct watch *watch);
