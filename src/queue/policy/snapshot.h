/* All that the policy knows of the queue. It reads no clock, file or database, so a test can give
 * it any day that it likes. */
#pragma once

#include "queue/model/amounts.h"
#include "queue/model/downtime.h"
#include "queue/model/gpu_type.h"

#include <stddef.h>

/* A job that is ready to start. */
struct candidate {
    int64_t id;
    int64_t uid;
    struct amounts share;
    int64_t span; /* the longest that it can keep its share, or 0 for no limit */
    int64_t nice;
    gpu_type_set gpu_types;
    bool is_preemptible;
    bool keeps_others_out; /* no other user's job may run beside it */
    int64_t time_limit;    /* or 0; a job that stages files has no span even with one */
};

/* A job that has its share. */
struct booking {
    int64_t id;
    int64_t uid;
    struct amounts share;
    int64_t end; /* at the latest, or NEVER */
    int64_t start;
    bool is_preemptible;
    bool is_leaving; /* such a job has been told to go */
    bool keeps_others_out;
    int64_t time_up; /* when it reaches its time limit, or 0 */
};

enum {
    /* So that a round takes no longer when the queue is long. */
    LINE_LENGTH = 100
};

/* The first of one user's candidates, in their order: either the preemptible ones or the others. */
struct line {
    int64_t uid;
    int64_t last_turn;         /* greater for a user whose first job has started more lately */
    int64_t waiting_since;     /* for a turn; 0 while none of its jobs could have one */
    double past[SUPPLY_KINDS]; /* the part of the machine that its user has had: fair_share.h */
    bool is_preemptible;
    struct candidate jobs[LINE_LENGTH];
    size_t count;
    bool is_cut;       /* some of its user's candidates are not in it */
    size_t before_cut; /* so many come before the first of those */
};

/* On what one user's jobs may have at once. Preemptible ones do not count. */
struct user_limits {
    bool apply;
    int64_t jobs;
    struct amounts amounts;
};

struct snapshot {
    int64_t now;
    struct amounts capacity;
    struct amounts outside;   /* what is in use outside the queue, for nobody knows how long */
    struct amounts suspended; /* what such jobs keep, for as long */
    struct user_limits limits;
    struct downtime downtime;
    int64_t preemption_grace;
    struct booking *bookings;
    size_t booking_count;
    struct line *lines;
    size_t line_count;
    int64_t latest_turn;       /* of the users who have no line now */
    struct candidate reserved; /* the job whose turn it is, and that does not fit; or an id of 0 */
    bool is_promised;          /* others have given way to it, so now none may delay it */
    int64_t blocked_since;     /* such a job has waited for outsiders; or 0 */
};

#define EACH_BOOKING(each, snapshot)                                                               \
    for (struct booking * (each) = (snapshot)->bookings;                                           \
         (each) && (each) < (snapshot)->bookings + (snapshot)->booking_count; (each)++)
#define EACH_LINE(each, snapshot)                                                                  \
    for (struct line * (each) = (snapshot)->lines;                                                 \
         (each) && (each) < (snapshot)->lines + (snapshot)->line_count; (each)++)

void snapshot_add_booking(struct snapshot *snapshot, struct booking booking);
/* Returns the line, which is empty, and moves when the next is added. */
struct line *snapshot_add_line(struct snapshot *snapshot, int64_t uid, int64_t last_turn);
void snapshot_clear(struct snapshot *snapshot);
#define AUTO_SNAPSHOT __attribute__((cleanup(snapshot_clear)))

/* Whose shares count as taken. */
enum holders {
    ALL_HOLDERS,
    STAYING_HOLDERS, /* not those that are leaving */
    FIRM_HOLDERS,    /* no preemptible one */
};

/* A job that is past its end keeps its share until its cell is gone. */
#define AT_PRESENT INT64_MIN

/* What no such job has at present. */
struct amounts snapshot_room(const struct snapshot *snapshot, enum holders holders);
/* What a job could have at a time, if every other takes as long as it may and none starts. That is
 * nothing while it must keep apart from one of them. */
struct amounts snapshot_room_for(const struct snapshot *snapshot, const struct candidate *job,
                                 enum holders holders, int64_t time);

/* When a job that starts then is gone at the latest, or NEVER. */
int64_t latest_end(int64_t start, int64_t span);
