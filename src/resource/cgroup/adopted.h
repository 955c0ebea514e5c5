/* Cgroups that a scheduler made for a job. They count as its cell's from the moment that the cell
 * closes. A later run of the job gets the same names, so each is noted with its inode, and checked
 * before every use. */
#pragma once

#include "resource/resource.h"

extern const struct resource adopted_resource;

/* Notes those that exist now. */
void adopted_note(struct cell *cell);
/* Whether the cell has any, and no later run of its job may be using them. */
bool adopted_are_ours(const struct cell *cell);

/* As adopted_note, in memory only, for somebody who looks at a live job. */
void adoption_assume(struct adoption *adoption);
/* The same for one cgroup, if it exists. */
void adoption_add(struct adoption *adoption, const char *path);
void adoption_free(struct adoption *adoption);

/* Those that are still what was noted. */
struct strings adoption_paths(const struct adoption *adoption);
/* Adds their processes, but for the spared daemon and ourselves. */
int adoption_list_processes(const struct adoption *adoption, struct pids *pids);
/* Leaves out those that have the spared daemon in them. */
void adoption_freeze(const struct adoption *adoption);
void adoption_thaw(const struct adoption *adoption);
/* Removes one of them. Fails with EBUSY while it is in use. */
int adoption_remove(const struct adoption *adoption, const char *path);
