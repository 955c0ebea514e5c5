/* A cell's cgroups, on version 1, version 2 and hybrid hosts.
 *
 * In each hierarchy that it uses, a cell has the cgroup PARENT/jobcell-NAME, which carries the
 * limits, and beneath it a leaf for each step. The supervisors stay outside. */
#pragma once

#include "resource/resource.h"

#include <sys/types.h>

extern const struct resource cgroup_resource;

/* Not a leaf but a cgroup beside the cell's, for work that the job's limits must not defeat: the
 * administrator's hooks, and saving the results. */
#define ASIDE "+aside"

/* The cell's cgroup, or with `leaf` a step's. NULL if the cell does not use the hierarchy. */
char *cgroup_path(const struct cell *cell, enum hierarchy hierarchy, const char *leaf);
/* The hierarchy that has a controller: its own on version 1, or else the unified one. */
enum hierarchy cgroup_home(const struct cgroups *cgroups, enum hierarchy controller);
/* Whether its cgroups can find and kill all of the cell's processes. */
bool cgroup_tracks(const struct cell *cell);
/* Removes the cell's cgroups, or a leaf, bottom up. Fails with EBUSY while they are in use. */
int cgroup_remove(const struct cell *cell, const char *leaf);

/* place.c: where the cgroups go. Sets and notes `parents`; refuses a limit that has no
 * controller. It may set `lock` to a descriptor, which keeps the parents there until it is closed.
 */
int cgroup_place(struct cell *cell, int *lock);

/* nested.c: removes what cells inside this one have in hierarchies that it does not use. */
int cgroup_remove_nested(const struct cell *cell);

/* limits.c */
int cgroup_apply_limits(const struct cell *cell);
/* Less than its cell has, for one step. */
struct leaf_limits {
    int64_t memory;    /* or 0 */
    const char *cores; /* or NULL */
    const char *gpus;
};
int cgroup_limit_leaf(const struct cell *cell, const char *leaf, const struct leaf_limits *limits);

/* fence.c: closes every GPU but `gpus` to the cell, or with `leaf` to one step, and checks that
 * from inside. */
int cgroup_fence(const struct cell *cell, const char *leaf, const char *gpus);

/* leaf.c: steps. */
#define JOB_LEAF "job"
#define STEP_LEAF_PREFIX "step-"
/* Such a step is measured, but never killed apart from its cell. */
#define EXEC_LEAF_PREFIX STEP_LEAF_PREFIX "exec-"
int cgroup_make_leaf(const struct cell *cell, const char *leaf);
/* Like child_fork. Sets `born_inside` if the child is in the unified hierarchy's leaf already. */
pid_t cgroup_fork(const struct cell *cell, const char *leaf, bool *born_inside);
/* Moves this process, which must have one thread, into the leaf. */
int cgroup_join(const struct cell *cell, const char *leaf, bool born_inside);

/* tasks.c: the processes of a cell that cgroup_tracks, or with `leaf` of one step. */
int cgroup_list_processes(const struct cell *cell, const char *leaf, struct pids *pids);
/* Kills all at once, if the kernel can. */
bool cgroup_kill(const struct cell *cell, const char *leaf);
/* Stops them all, or as many as will stop soon, so that none can fork. Returns whether the cell
 * has a freezer. */
bool cgroup_freeze(const struct cell *cell, const char *leaf);
/* Also thaws what the job has frozen itself. */
void cgroup_thaw(const struct cell *cell, const char *leaf);
/* A descriptor that has POLLPRI when the cgroup empties, or -1. */
int cgroup_watch(const struct cell *cell, const char *leaf);
