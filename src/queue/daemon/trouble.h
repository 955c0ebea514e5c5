/* The queue's side of cell/fault.h. While the node is at fault no job starts, and `jobcell trial`
 * runs again and again until it is fit. None of this is stored: a new daemon finds out anew. */
#pragma once

#include "linux/tool.h"

struct daemon;

struct trouble {
    char *reason; /* why no job starts, or NULL */
    int64_t pause;
    int64_t next_trial; /* clock_now */
    bool is_trying;
    bool trial_is_stale; /* it began before the last fault */
    struct tool_process trial;

    int64_t next_retry; /* for the jobs that have WAIT_RETRY, or 0 */
    int64_t last_retry;
    int64_t retry_pause;
};

/* A start has failed by the node's fault. */
void trouble_begin(struct daemon *daemon, const char *reason);
/* The administrator wants jobs to be tried, whatever the trial says. */
void trouble_dismiss(struct daemon *daemon);
/* For a job that has been given WAIT_RETRY. */
void trouble_plan_retry(struct daemon *daemon);

/* Starts and collects trials, and hears of what a sweep has found. */
void trouble_attend(struct daemon *daemon);
/* When that is next due. */
int64_t trouble_next_look(const struct trouble *trouble);
/* Within a transaction: makes those jobs ready again if it is time. Returns when to come back. */
int64_t trouble_retry_jobs(struct daemon *daemon);
void trouble_free(struct trouble *trouble);
