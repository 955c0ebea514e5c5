/* Through this the core reaches Slurm, for the cells of its jobs. */
#pragma once

#include "cell/overseer.h"

extern const struct overseer slurm_overseer;
