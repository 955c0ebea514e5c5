/* The cgroups that Slurm makes for a job. They have one path, relative to each hierarchy's root. */
#pragma once

#include "record/parts.h"

/* For fnmatch: the cgroup of any process of any job. */
#define JOB_CGROUP_PATTERN "*slurm*/step_*"

/* For a process that works for one in the job: what job_cgroup_of_self gave there. */
#define JOB_CGROUP_VARIABLE "JOBCELL_JOB_CGROUP"

/* That path, from this process's own cgroups, or NULL if it is in none of that job's. */
char *job_cgroup_of_self(const char *job);
char *job_cgroup_of(pid_t pid, const char *job);
/* Moves this process out of them, so that it and its children do not keep them. Returns
 * whether it was in them. */
bool job_cgroup_leave(const char *job);
/* How those of a job are to be adopted. `adoption` then owns its strings. */
void job_cgroup_prepare_adoption(struct adoption *adoption);
/* The scopes that Slurm has had delegated on version 2, best first. */
struct strings job_cgroup_scopes(const char *node);
