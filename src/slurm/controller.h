/* Asks and tells Slurm's controller, through Slurm's own commands, each with a deadline. */
#pragma once

#include "base/text.h"

#include <stdint.h>

struct controller {
    const char *conf;    /* slurm.conf */
    const char *bin_dir; /* NULL for the system's folders */
    const char *node;    /* NULL for the whole cluster */
};

/* $SLURM_CONF, or where Slurm would look. */
const char *slurm_conf_path(void);

/* The ids of the jobs whose present run is not over. A state that we do not know is not over. */
int controller_list_runs(const struct controller *controller, struct strings *ids);
/* The same, and those that may run later. */
int controller_list_jobs(const struct controller *controller, struct strings *ids);
/* Slurm's names for this machine. It needs no answer from the controller. */
int controller_list_own_nodes(const struct controller *controller, struct strings *names);
/* What the job asked for with --tmp, or 0. */
int controller_tmp_request(const struct controller *controller, const char *job, int64_t *bytes);
int controller_cancel(const struct controller *controller, const char *job);

/* Both leave alone a node that is out of service for somebody else's reason, and return 1 if they
 * have changed it. Only a drain that is `temporary` is ever resumed. */
int controller_drain(const struct controller *controller, const char *reason, bool temporary);
int controller_resume(const struct controller *controller);
