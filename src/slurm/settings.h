/* The settings for Slurm's jobs: ours, and then those of namespace.yaml or job_container.conf. Each
 * is like config_load. */
#pragma once

#include "config/config.h"

/* For the plugins' helper, which they tell of Slurm. */
int slurm_config_load(struct config *config);
/* The same, where a cell may be built. It looks at the base folder, and leaves the site's note. */
int slurm_config_load_to_build(struct config *config);
/* For the timer and `check`: as the plugins have noted, or without Slurm if they never have. */
int slurm_config_load_as_noted(struct config *config, const char *node, enum scrutiny scrutiny);
/* Whether they have, since the node started. */
bool slurm_has_switched(void);
/* For a command with --slurm, which finds that out, also on a node that has not switched. */
int slurm_config_discover(struct config *config, const char *node);
/* The same as the plugin that is in use reads them, although ours might refuse them. */
int slurm_config_discover_in_use(struct config *config, const char *node);

/* A file beside slurm.conf. */
char *slurm_file_path(const char *name);
