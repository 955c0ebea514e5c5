/* The slurmstepd processes of a node. As for slurmd, a step exists while its socket listens. */
#pragma once

#include "linux/process.h"

enum step_kind {
    STEP_OF_TASKS,
    STEP_BATCH,
    STEP_EXTERN,
};

struct stepd {
    char job[12];
    char name[32]; /* "4711.batch" */
    enum step_kind kind;
    struct process_ref process;
    struct pids children; /* zombies too */
    bool has_tasks;       /* one of those is alive */
    bool listens;
};

struct stepds {
    struct stepd *items;
    size_t count;
};

/* It does from before the job's first step until the job ends. */
bool stepd_extern_listens(const char *node, const char *job);
int stepds_find(const char *node, struct stepds *stepds);
/* Far quicker on a busy node. */
int stepds_find_of_job(const char *node, const char *job, struct stepds *stepds);
/* Also those that have shut their socket, as one does when Slurm has given up on it. */
int stepds_find_all(const char *node, struct stepds *stepds);
/* Whether the job has one other than `except`, which may be 0. */
bool stepds_have_job(const struct stepds *stepds, const char *job, pid_t except);
void stepds_free(struct stepds *stepds);
#define AUTO_STEPDS __attribute__((cleanup(stepds_free)))
