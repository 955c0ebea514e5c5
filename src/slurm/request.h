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

    /* Only a task knows these. */
    const char *name;
    const char *array_job;
    const char *array_task;
};

/* As request_resolve. Sets `users_own` if a failure, now or in building the cell, may come
 * from what the job has asked for. */
int slurm_request_resolve(const struct slurm_job *job, const struct config *config,
                          struct cell **cell, bool *users_own);
/* For the first task: fills in what the patterns of the staging paths stand for. */
int slurm_request_name_files(const struct slurm_job *job, struct cell *cell);
/* A cell that is only there to tell the job's tasks why they cannot start. */
int slurm_request_refuse(const struct slurm_job *job, const struct config *config,
                         const char *reason, struct cell **cell);
