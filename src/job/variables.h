/* The SLURM_* variables that a job has on a machine of its own, and the file names made of them. */
#pragma once

#include "base/text.h"

#include <stdint.h>

#define CLUSTER_NAME "jobcell"

struct job_facts {
    int64_t id;
    int64_t restarts;
    const char *name;
    const char *partition;
    const char *account;
    const char *node;
    int64_t uid;
    const char *user;
    const struct strings *labels; /* those of its spec; may be NULL */
    int64_t started;              /* clock_calendar */
    int64_t time_limit;

    int64_t cpus;
    int64_t memory;
    int64_t gpus;
    const char *gpu_numbers;

    struct {
        int64_t id; /* 0 for a job that is no array's task */
        int64_t task;
        int64_t size;
        int64_t first_task;
        int64_t last_task;
    } array;
};

/* As items. */
struct strings job_variables(const struct job_facts *facts);

/* What the letters of a file name (base/pattern.h) stand for in a job that has these variables. */
struct strings job_pattern_values(const struct strings *variables);
/* The name filled in with those. NULL gives NULL. */
char *job_file_name(const char *pattern, const struct strings *variables);
