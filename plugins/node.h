/* Which of Slurm's programs a plugin finds itself in. */
#pragma once

#include "base/text.h"

#include <sys/types.h>

struct strings node_arguments(void);

/* Call it when the plugin is loaded, before the others. */
void node_identify(void);

/* Slurm's name for this node. */
const char *node_name(void);
/* The slurmstepd that we are or were forked from, or 0 in slurmd. */
pid_t node_stepd(void);
