/* What a sweep and a check do for the live cells of Slurm jobs: find those whose run is over, and
 * the steps whose slurmstepd hangs. */
#pragma once

#include "config/config.h"
#include "record/cell.h"

struct watch {
    bool acts; /* closes those cells, and ends those steps where the cell allows it */
    /* For each thing that remains, with a sentence about it. */
    void (*report)(const struct cell *cell, const char *problem, void *context);
    void *context;
};

void watch_slurm_jobs(const struct config *config, const struct watch *watch);
