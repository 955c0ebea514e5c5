/* Work that has been promised and is not done yet. It is cut into pieces that each take a few
 * milliseconds, so that the daemon can answer others in between, and go on after a crash. The
 * pieces of one submission are done in the order in which they were added. */
#pragma once

#include "queue/model/array.h"

enum {
    PIECE_SIZE = 100
};

/* The numbers are stored. */
enum work {
    /* For each job of the range: */
    WORK_ADMIT,  /* it is made, with `argument` as its reasons to wait */
    WORK_CANCEL, /* `argument` is the uid that asked */
    WORK_REQUEUE,
    WORK_HOLD,
    WORK_RELEASE,
    WORK_BEGIN, /* its time has come */
    WORK_JUDGE, /* its dependencies may be settled */
    WORK_FORGET,

    WORK_SETTLE,     /* the range is of needs, which may have a verdict */
    WORK_REVIEW,     /* the same for the needs on just this range, with ids above `argument` */
    WORK_RECONSIDER, /* jobs from the range's first on lose the wait reasons in `argument` */

    /* For each job of the range again, with `argument` as the new value: */
    WORK_SET_TIME,
    WORK_SET_CPUS,
    WORK_SET_MEMORY,
    WORK_SET_GPUS,
    WORK_SET_NICE,
    WORK_SET_FRONT,
    WORK_SET_PREEMPTIBLE,
    WORK_ADD_WAITS,
    WORK_DROP_WAITS,
    WORK_GIVE_PLACES, /* its array's throttle has been raised */
    WORK_TAKE_PLACES, /* or lowered */
    WORK_ADD_TIME,    /* to each one's own limit, up to MaxTime */
    WORK_GRANT_TIME,  /* the same, and beyond */
    KINDS_OF_WORK
};

struct piece {
    enum work work;
    struct id_range range;
    int64_t argument;
    struct array tasks; /* to admit: one for each job, or none if it is no array */
};

/* Whether such work goes from the last job to the first. */
bool work_goes_backwards(enum work work);

/* As many pieces as the range needs. `tasks` is NULL, or has one for each id. */
void backlog_add(enum work work, struct id_range range, int64_t argument, const int64_t *tasks);
/* One piece, however long the range is. */
void backlog_add_whole(enum work work, struct id_range range, int64_t argument);

/* Removes the next piece of a submission. Returns whether there was one. Free its tasks. */
bool backlog_take(int64_t submission, struct piece *piece);
bool backlog_has(int64_t submission);
/* The first submission from `least` on that has a piece, or -1. Work for no one submission is 0's.
 */
int64_t backlog_next_submission(int64_t least);
