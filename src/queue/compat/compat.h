/* Slurm's commands, on the queue. */
#pragma once

#include "queue/compat/job_options.h"

/* The release whose behaviour they follow. */
#define SLURM_RELEASE "22.05.8"
#define PARTITION "main"
#define ACCOUNT "default"
#define CLUSTER "jobcell"

struct slurm_command {
    const char *name;
    const char *operands;
    const char *flags; /* as flags_parse takes them */
    /* Takes the words after the name. Returns the exit status, or -1 and an error. */
    int (*main)(char **words);
    enum submitter submitter; /* instead of `flags`, for a command that has a job's options */
};

extern const struct slurm_command sbatch_command, srun_command, squeue_command, sacct_command,
    scancel_command, sinfo_command, scontrol_command, sacctmgr_command, sstat_command, seff_command,
    salloc_command, sbcast_command;
