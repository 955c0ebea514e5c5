/* Decides which jobs start. Users take turns (order.h), each with their oldest job. The first such
 * job that does not fit is reserved until it starts, and others may pass it only by backfill.h. */
#pragma once

#include "queue/policy/snapshot.h"

enum {
    /* So that clients are not kept waiting while jobs are launched. */
    PLAN_LENGTH = 64
};

enum action {
    ACTION_START,
    ACTION_SET_ASIDE, /* the queue has become too small for it, and may grow again */
};

struct decision {
    int64_t id;
    enum action action;
    bool is_turn; /* it was first in its user's line */
};

struct plan {
    struct decision decisions[PLAN_LENGTH];
    size_t count;
};

/* Leaves the snapshot as it will be once the plan is carried out. If a plan is not empty, another
 * from a new snapshot may have more. */
struct plan plan_make(struct snapshot *snapshot);
