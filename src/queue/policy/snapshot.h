/* All that the policy knows of the queue. It reads no clock, file or database, so a test can give
 * it any day that it likes. */
#pragma once

#include "queue/model/amounts.h"

#include <stddef.h>

/* A job that is ready to start. */
struct candidate {
    int64_t id;
    int64_t uid;
    struct amounts share;
    int64_t span; /* the longest that it can keep its share, or 0 for no limit */
};

/* A job that has its share. */
struct booking {
    int64_t id;
    int64_t uid;
    struct amounts share;
    int64_t end; /* at the latest, or NEVER */
};

enum {
    /* So that a round takes no longer when the queue is long. */
    LINE_LENGTH = 100
};

/* One user's oldest candidates, oldest first. */
struct line {
    int64_t uid;
    int64_t last_turn; /* greater for a user whose first job has started more lately */
    struct candidate jobs[LINE_LENGTH];
    size_t count;
};

struct snapshot {
    int64_t now;
    struct amounts capacity;
    struct amounts outside; /* what cells from outside the queue have, for nobody knows how long */
    struct booking *bookings;
    size_t booking_count;
    struct line *lines;
    size_t line_count;
    struct candidate reserved; /* the job that no other may delay; its id is 0 if there is none */
};

void snapshot_add_booking(struct snapshot *snapshot, struct booking booking);
/* Returns the line, which is empty, and moves when the next is added. */
struct line *snapshot_add_line(struct snapshot *snapshot, int64_t uid, int64_t last_turn);
void snapshot_clear(struct snapshot *snapshot);
#define AUTO_SNAPSHOT __attribute__((cleanup(snapshot_clear)))

/* What no job has. A job that is past its end keeps its share until its cell is gone. */
struct amounts snapshot_room(const struct snapshot *snapshot);
/* What will be free at a time, if every job takes as long as it may and no other starts. */
struct amounts snapshot_room_at(const struct snapshot *snapshot, int64_t time);

/* When a job that starts then is gone at the latest, or NEVER. */
int64_t latest_end(int64_t start, int64_t span);
