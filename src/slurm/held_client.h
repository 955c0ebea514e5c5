/* Held scratch on a cluster's nodes, reached through a small job on each. held_service.h has the
 * nodes' half. */
#pragma once

#include "config/config.h"

/* Whether this machine can submit to a real Slurm. */
bool cluster_is_here(const struct config *config);

/* Adds our holdings (cell/holdings.h) on `nodes`, a list such as n[1-4]. If that is NULL, looks
 * where `job` has run, or without one where any job of ours has. Logs each node that it could not
 * look at, and returns how many there were. */
int cluster_list_held(const struct config *config, const char *nodes, const char *job,
                      struct strings *items);
/* Unpacks one into a folder that exists. */
int cluster_fetch_held(const struct config *config, const char *node, const char *name,
                       const char *folder);
int cluster_destroy_held(const struct config *config, const char *node, const char *name);
