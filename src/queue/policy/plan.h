/* Decides which jobs start. Users take turns (order.h), each with their first job. The first such
 * job that does not fit is reserved, and others may pass it only by backfill.h. Until one has had
 * to give way to it, a user with a better claim can still take its place.
 *
 * Preemptible jobs get what is left after all that, and no other job waits for them longer than it
 * takes them to go (preemption.h). */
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
    struct amounts share; /* with the types of its GPUs */
    /* The reserved job, if this one may pass it since it is gone by that time; or zeros. */
    int64_t passed;
    int64_t passed_until;
};

struct plan {
    struct decision decisions[PLAN_LENGTH];
    size_t count;
};

/* Leaves the snapshot as it will be once the plan is carried out: with bookings marked as leaving,
 * and with one for each job that starts, now or when those have gone. If a plan is not empty,
 * another from a new snapshot may have more. */
struct plan plan_make(struct snapshot *snapshot);
