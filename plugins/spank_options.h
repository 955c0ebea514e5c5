/* The SPANK plugin in sbatch, salloc and srun: it takes the user's options, and sends them to the
 * job's prolog. */
#pragma once

#include "base/text.h"

#include <slurm/spank.h>
#include <stdbool.h>

int spank_options_register(spank_t spank);
/* Once they are parsed. Does nothing on a node. */
int spank_options_send(spank_t spank);

/* Whether the job has a stage-out. A node knows this too. */
bool spank_options_stage_out(void);
/* Whether this command has sent them for a new job, and is not a step of one. */
bool spank_options_made_job(void);
/* On a node: adds a variable of the step's environment to these items, if it is there. */
void spank_options_add_from_step(spank_t spank, const char *name, struct strings *variables);
