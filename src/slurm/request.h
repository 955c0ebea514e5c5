/* Turns a Slurm job, its user's options and the administrator's caps into a cell. */
#pragma once

#include "cell/request.h"

/* What a plugin knows of a job. What it does not know is NULL or 0. */
struct slurm_job {
    const char *id;
    int64_t uid; /* -1 if it is not known */
    pid_t stepd; /* the slurmstepd for which we are called */
    const char *run;
    const char *work_dir;
    const char *nodes;
    const char *options;
    const char *submission; /* see protocol.h */
    bool is_heterogeneous;
    bool stepds_can_join;        /* slurmd puts them in the cell if it is told to */
    const struct strings *facts; /* facts.h */

    /* Only a task knows these. */
    const char *name;
    const char *sluid;
    const char *array_job;
    const char *array_task;
};

/* As request_resolve. */
int slurm_request_resolve(const struct slurm_job *job, const struct config *config,
                          struct cell **cell);
/* Whether a private folder's path has one such as %u. */
bool slurm_request_uses_pattern(const struct config *config, const char *pattern);
/* Whether its cell depends on what only the controller can tell. */
bool slurm_request_needs_facts(const struct config *config);
/* At submission: fails if the job's options are past a limit that all nodes have. */
int slurm_request_admit(const struct slurm_job *job, const struct config *config);
/* For a cell that was built before its job's options were known. */
int slurm_request_add_options(const struct slurm_job *job, struct cell *cell);
/* For the first task: fills in what the patterns of the staging paths stand for. */
int slurm_request_name_files(const struct slurm_job *job, struct cell *cell);
/* A cell that is only there to tell the job's tasks why they cannot start. */
int slurm_request_refuse(const struct slurm_job *job, const struct config *config,
                         const char *reason, bool is_for_now, struct cell **cell);
