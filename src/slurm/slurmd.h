/* What the slurmd processes of this machine show of themselves. */
#pragma once

#include "base/text.h"

#include <sys/types.h>

struct slurmds {
    struct strings names; /* of those that were given one */
    char *conf;           /* or NULL */
    char *bin_dir;        /* or NULL */
};

void slurmds_find(struct slurmds *found);
void slurmds_free(struct slurmds *found);

/* Slurm's commands are in the bin beside its daemons' sbin. NULL if they are not. */
char *slurm_bin_dir_of(pid_t daemon);
