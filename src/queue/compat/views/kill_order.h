/* What one scancel does to the jobs that it has chosen, with Slurm's messages and exit statuses. */
#pragma once

#include "queue/model/operand.h"
#include "queue/wire.h"

/* Slurm's numbers for these. The exit status is the greatest, of which a parent sees one byte. */
enum kill_error {
    KILL_DENIED = 2002,
    KILL_NO_SUCH_JOB = 2017,
    KILL_NOT_NOW = 2020,
    KILL_ALREADY_DONE = 2021,
};

struct kill_order {
    int64_t signal; /* 0 if none was asked for, which cancels, as KILL does */
    enum audience audience;
    int64_t step; /* of the jobs that are added next */
    bool asks_first;
    bool is_verbose;
    bool is_quiet;

    struct victim *victims;
    size_t count;
    int status;
};

/* With the items of a job that has not ended. */
void kill_order_add(struct kill_order *order, const struct strings *job);
/* For a job that was named and is not there. */
void kill_order_miss(struct kill_order *order, const char *name);
/* Only prints. */
void kill_order_remark(const char *name, enum kill_error error);

/* Tells each job once, the last first. Returns the exit status, or -1 if the daemon is not there.
 */
int kill_order_send(struct kill_order *order);
void kill_order_free(struct kill_order *order);
