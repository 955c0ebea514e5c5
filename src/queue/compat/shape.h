/* What a job or a step asks for, worked out from the many ways to say it. */
#pragma once

#include "base/text.h"
#include "queue/compat/layout.h"

#define NOT_GIVEN INT64_C(-1)

/* A number that no option gives or implies is NOT_GIVEN, but for `cpus` and `threads_per_cpu`. */
struct shape {
    int64_t tasks;
    int64_t cpus_per_task;
    int64_t cpus; /* in all, counting one for each of those two that is not given */
    /* Above 1 if threads of each core are to stay idle. `cpus` includes them. */
    int64_t threads_per_cpu;
    int64_t gpus; /* in all; 0 for --gres=none */
    int64_t gpus_per_task;
    int64_t memory; /* in all, in bytes; 0 for --mem=0, which is all that there is */
    int64_t memory_per_cpu;
    int64_t memory_per_gpu;
    int64_t time;    /* milliseconds; 0 for no limit */
    bool whole_node; /* --exclusive, but not for a user or a label */
};

/* `flags` are those of job_options_read. */
int shape_read(const struct strings *flags, const struct layout *layout, struct shape *shape);
/* For an option that counts tasks, CPUs, sockets or the like: from 1 on. */
int shape_parse_count(const char *text, int64_t *count);
/* The types of GPU that the options name, with commas; or NULL. */
char *shape_gpu_types(const struct strings *flags);
