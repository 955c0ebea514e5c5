/* The SPANK plugin in sbatch, salloc and srun: it takes the user's options, and sends them to the
 * job's prolog. */
#pragma once

#include <slurm/spank.h>

int spank_options_register(spank_t spank);
/* Once they are parsed. Does nothing on a node. */
int spank_options_send(spank_t spank);
