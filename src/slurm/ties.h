/* What ties a cell to a Slurm job: the policies that it follows, and what is kept with it. */
#pragma once

#include "config/config.h"
#include "record/cell.h"
#include "slurm/controller.h"

#define SLURM_OVERSEER "slurm"

#define TIE_NODES "slurm.nodes"
#define TIE_HAS_OPTIONS "slurm.has_options"
#define TIE_STEPDS_INSIDE "slurm.stepds_inside"
#define TIE_DEFERRED "slurm.deferred"
#define TIE_ONE_STEP "slurm.one_step"
/* The annotations that change while the job runs. */
#define TIE_USED "slurm.used"
#define TIE_LOGGED "slurm.told"
#define TIE_IN_OUTPUT "slurm.is_in_output"
#define TIE_RETRIED_AT "slurm.retried_at"
#define TIE_REFUSAL "slurm.refusal"
#define TIE_DRAINED "slurm.drained"
#define TIE_KNOWS_OF_MEMORY "slurm.knows_of_memory"

/* Its strings point into the cell. */
struct ties {
    bool is_job;
    const char *run; /* the job's restart count, if it is known */
    struct controller controller;
    const char *nodes; /* all the job's, if there are several */
    bool is_one_step;  /* srun made the job, which ends with its first step */
    bool is_deferred;  /* a refusal, which whoever has the options replaces with a cell */
    bool has_options;  /* its user's have been applied, as they are in any record without the key */

    /* As configured when the job started. */
    bool stepds_inside; /* each slurmstepd but the extern one is in the cell: see porter.h */
    int64_t drain_after;

    bool used;            /* a slurmstepd has come to it */
    bool knows_of_memory; /* its user, that the scratch is in it */
    const char *refusal;  /* why its tasks may not start */
    bool drained;         /* the node, for this cell's sake */

    /* Of a failed stage-out: see tell.h. */
    bool is_logged;
    bool is_in_output;  /* or the job has no such file */
    int64_t retried_at; /* clock_calendar */
};

/* For a cell that is not recorded yet. `run` may be NULL. */
struct strings ties_annotations(const struct config *config, const char *run);
struct ties ties_of(const struct cell *cell);
/* Notes one of the flags. */
int ties_mark(struct cell *cell, const char *key, bool value);
