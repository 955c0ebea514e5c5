/* Which jobs may pass the reserved one: those that are gone before it can start, and those that
 * need only what it does not. */
#pragma once

#include "base/clock.h"
#include "queue/policy/snapshot.h"

/* If the reserved job waits for jobs with no time limit, nobody knows when it can start. A job that
 * is no longer than this may pass it then, which is the most that it can be delayed. */
#define LONGEST_GAMBLE HOUR

struct window {
    int64_t end;
    struct amounts spare; /* for jobs that outlast it */
};

/* The earliest time at which the reserved job is sure to fit, or NEVER. */
int64_t backfill_sure_start(const struct snapshot *snapshot);
struct window backfill_window(const struct snapshot *snapshot);
/* The most that a job may take, if it is gone by `end`. */
struct amounts backfill_bound(const struct window *window, const struct snapshot *snapshot,
                              const struct candidate *job, int64_t end);
/* Counts a job that has passed. */
void backfill_note(struct window *window, const struct booking *booking);
