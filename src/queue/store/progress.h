/* What changes of a submission as its jobs go on, kept so that nobody has to count them. */
#pragma once

#include "queue/model/submission.h"

#define NO_THROTTLE INT64_MIN

struct progress {
    struct id_range jobs;
    int64_t free_places; /* in its throttle, below 0 once that is lowered; or NO_THROTTLE */
    int64_t ended;       /* when the last of its jobs did, or 0 */
};

void progress_insert(const struct submission *submission, int64_t uid);
struct progress progress_read(int64_t submission);
void progress_update(const struct progress *progress);
/* Returns true only the first time. */
bool progress_announce(int64_t submission);
/* From then on, no target stands for its jobs. */
void progress_drop(int64_t submission);

/* A submission whose jobs all ended before a time, or 0. */
int64_t progress_find_ended(int64_t before);

/* Looks at the next `most` submissions after an id that have a job left, and adds to `found` those
 * of this user and name; either may be ANY_UID or NULL. Returns the last id that it looked at, or
 * 0.
 */
int64_t progress_find_open(int64_t uid, const char *name, int64_t after, int64_t most,
                           struct ids *found);

/* Namesakes are submissions with the same user and name. This is the oldest that has a job left,
 * which may be the submission itself, or 0. */
int64_t progress_oldest_namesake(int64_t submission);
/* The first after it that has one, or 0. */
int64_t progress_next_namesake(int64_t submission);
/* Of the others. */
bool progress_any_namesake_runs(int64_t submission);
