/* The figures on the node itself: its disk, its config, its bulletin, and Slurm's own leaks. */
#pragma once

#include "config/config.h"

#include <stdio.h>

/* What is not there by the deadline is left out, or is from an earlier call. */
void health_write(FILE *out, const struct config *config, int64_t deadline);
