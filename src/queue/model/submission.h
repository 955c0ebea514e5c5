/* What the jobs of one `submit` or `sbatch` have in common. */
#pragma once

#include "base/text.h"
#include "queue/model/ids.h"

#include <stdbool.h>

struct submission {
    int64_t id; /* that of its first job */
    int64_t submitted;
    char *user; /* the name, only to be shown */
    char *name;
    char *partition;
    char *account;
    char *comment;
    char *work_dir;
    char *output;
    char *error;
    int64_t time_limit;
    struct strings labels; /* items that are only shown */
    char *dependency;      /* the first 4096 characters of what its user gave, or NULL */
    int64_t begin;         /* clock_calendar before which none of its jobs starts, or 0 */

    int64_t size;
    int64_t first_task; /* or NO_TASK */
    int64_t last_task;
    int64_t throttle; /* how many may run at once, or 0 */

    bool attached;
    bool cancel_if_doomed;
    bool requeue; /* if a run is lost */
};

struct id_range submission_jobs(const struct submission *submission);
void submission_free(struct submission *submission);
#define AUTO_SUBMISSION __attribute__((cleanup(submission_free)))
