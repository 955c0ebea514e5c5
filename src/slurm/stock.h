/* Where Slurm and its own job_container/tmpfs keep things on a node, and how they are set up. */
#pragma once

#include "base/text.h"

#include <stdint.h>
#include <sys/types.h>

struct stock_traces {
    struct strings folders; /* the full paths of the jobs' */
    struct strings cgroups; /* the same */
    struct strings jobs;    /* the ids of both */
};

int stock_find_traces(const char *base, const char *node, struct stock_traces *traces);
void stock_free_traces(struct stock_traces *traces);

/* The files that slurmd has open inside a job's namespace, as it has during an sbcast. */
void stock_each_open_broadcast(void (*visit)(const char *path, int64_t bytes, pid_t slurmd,
                                             void *context),
                               void *context);
