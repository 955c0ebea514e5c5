/* The settings for Slurm's jobs: ours, and then those of job_container.conf. */
#pragma once

#include "config/config.h"

/* As config_load. */
int slurm_config_load(struct config *config, const char *node);
