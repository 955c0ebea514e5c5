/* Where Slurm and its own container plugins keep things on a node. */
#pragma once

#include "config/config.h"
#include "slurm/controller.h"

#include <stdint.h>
#include <sys/types.h>

/* Each is a list of items (base/items.h), whose keys are jobs. A job is named by its id, or by its
 * SLUID if the controller has forgotten it. */
struct stock_traces {
    struct strings folders;
    struct strings cgroups;
    struct strings daemons; /* the PIDs of slurmstepd processes that have no socket */
    struct strings jobs;    /* not items: the keys of all those */
};

/* Adds a sentence to `unseen` for each place that it cannot look at. */
void stock_find_traces(const struct config *config, const struct controller *controller,
                       struct stock_traces *traces, struct strings *unseen);
void stock_free_traces(struct stock_traces *traces);

/* The files that slurmd has open inside a job's namespace, as it has during an sbcast. */
void stock_each_open_broadcast(void (*visit)(const char *path, int64_t bytes, pid_t slurmd,
                                             void *context),
                               void *context);
