/* Under Slurm, the job's own cgroups count as the cell's from the moment that it closes. A requeued
 * job gets the same names, so each is noted as "INODE PATH", and checked before every use. */
#pragma once

#include "linux/process.h"
#include "record/cell.h"

/* Notes those that exist now. */
void adopted_note(struct cell *cell);
/* The same in memory only, for somebody who looks at a live job. */
void adopted_assume(struct cell *cell);
/* The same for one cgroup, as an item of `slurm.adopted`; NULL if it does not exist. */
char *adopted_item(const char *path);
/* Those that are still what was noted, and that no later run of the job is using. */
struct strings adopted_paths(const struct cell *cell);
