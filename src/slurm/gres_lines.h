/* What Slurm must be told so that it counts out this node's scratch as ScratchGres. */
#pragma once

#include "config/config.h"

/* Adds "FILE: LINE" for each. `slurm_conf` is from slurm_conf_read, and may be empty. */
int gres_lines_add(const struct config *config, const struct strings *slurm_conf,
                   struct strings *lines);
