/* The names of output files, with Slurm's % letters. */
#pragma once

#include "base/text.h"

/* `variables` are the job's, as items: its SLURM_* ones give the values. NULL gives NULL. */
char *pattern_expand(const char *pattern, const struct strings *variables);
