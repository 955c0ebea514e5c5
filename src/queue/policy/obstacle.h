/* Why a job that is ready does not start. */
#pragma once

#include "queue/policy/snapshot.h"

struct obstacle {
    const char *reason; /* Slurm's word */
    char *words;        /* the caller frees them */
};

/* The snapshot needs no lines. */
struct obstacle obstacle_of(const struct snapshot *snapshot, const struct candidate *job);
