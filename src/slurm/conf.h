/* The few things that jobcell reads from slurm.conf itself. */
#pragma once

#include "base/text.h"

/* The first setting of each line, as items (base/items.h) whose keys are in lower case. */
int slurm_conf_read(struct strings *items);
/* The value of NamespaceType or JobContainerType, or NULL for none. */
const char *slurm_conf_container(const struct strings *items);
bool slurm_conf_contains_jobs(const struct strings *items);
