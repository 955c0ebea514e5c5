/* The cgroups that Slurm makes for a job. They have one path, relative to each hierarchy's root. */
#pragma once

#include "base/text.h"

/* That path, from this process's own cgroups, or NULL if it is in none of that job's. */
char *job_cgroup_of_self(const char *job);
/* Adds the full paths that it has, whether or not they exist. It may be a glob pattern. */
int job_cgroup_in_each_hierarchy(const char *relative, struct strings *paths);
/* Removes the folder that version 1 has for each user, if the job's was the last in it. */
void job_cgroup_tidy_parent(const char *path);
