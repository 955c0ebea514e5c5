/* Whether a node can switch to jobcell's plugin, and how. */
#pragma once

#include "config/config.h"

struct readiness {
    char *version; /* Slurm's, or NULL */
    bool has_switched;
    struct strings obstacles; /* sentences */
    struct strings changes;   /* FILE: LINE */
};

/* `slurm_conf` is from slurm_conf_read. */
struct readiness readiness_assess(const struct config *config, const struct strings *slurm_conf);
void readiness_free(struct readiness *readiness);
