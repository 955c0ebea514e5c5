/* How a job ended and what it used. */
#pragma once

#include "linux/child.h"
#include "record/cell.h"
#include "record/usage.h"
#include "resource/cgroup/cgroup.h"
#include "resource/resource.h"

enum outcome {
    OUTCOME_ERROR,
    OUTCOME_EXITED,
    OUTCOME_SIGNALED,
    OUTCOME_TIMEOUT,
    OUTCOME_OOM,
    OUTCOME_CANCELLED,
};

/* Plain data, so that it can be in shared memory. What was not measured is -1. */
struct report {
    enum outcome outcome;
    int exit_code;
    int signal;
    int64_t wall;
    struct usage usage;
    bool scratch_is_full;
    int64_t killed;
    bool shut_down; /* its keeper got a TERM that came with no `destroy` or cancel */
    bool clean;
    bool held;
    bool deleting;
    const char *fault; /* a constant: "node" or "passing" if the job is to be started again */
    char error[sizeof((struct error){0}.text)];
};

/* Before anything has run: jobcell's own failure, with nothing measured. */
struct report report_new(void);
const char *report_outcome(const struct report *report);
/* Logs the current error, and keeps it for the report. `cell` is NULL if it was refused. */
void report_failure(struct report *report, const struct cell *cell);
/* Of a step, or with a NULL leaf of the cell since its job started. `is_parent` says that we have
 * reaped its processes. */
struct usage report_usage(const struct cell *cell, const char *leaf, bool is_parent);
/* Fills in the outcome and the usage of a step, or with a NULL leaf of the whole cell. Says so
 * in one line if a limit was hit. `job` is NULL if it never started. */
void report_judge(struct report *report, const struct cell *cell, const char *leaf,
                  const struct child *job);

/* Adds how full the scratch is, and says so in one line if a job that failed is at its cap. */
void report_scratch(struct report *report, struct cell *cell);
/* Adds how the teardown went, given its result and the current error. */
void report_teardown(struct report *report, const struct cell *cell,
                     const struct teardown *teardown, int result);

/* Opened before the job starts, so that a bad path costs no job. `job_user` may be NULL. */
int report_open(const char *path, const struct user *job_user);
/* For a job that never got a cell of its own: logs and reports the current error, and returns the
 * exit status. `cell` and `fault` may be NULL. */
int report_refusal(int fd, const struct cell *cell, const char *fault);
/* Does nothing if `fd` is -1, and logs a failure. */
void report_write(int fd, const struct cell *cell, const struct report *report);
