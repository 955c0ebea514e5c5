/* A machine and its users, scheduled by the queue's real policy. It keeps its own books, so that a
 * test need not take the policy's word. */
#pragma once

#include "queue/model/past_use.h"
#include "queue/policy/plan.h"

enum {
    MOST_USERS = 8,
    MOST_SIMULATED_JOBS = 3000,
    /* Where users never run out of jobs, it stops at this id. */
    ENOUGH_JOBS = 1000,
};

struct simulated_job {
    struct candidate candidate;
    int64_t duration; /* which the policy does not know */
    int64_t submitted;

    bool has_started;
    bool is_leaving;
    struct amounts share; /* with the types of its GPUs */
    int64_t start;
    int64_t end;
    int64_t preemptions;
};

struct simulated_user {
    struct past_use past;
    /* For each of their two lines. */
    int64_t last_turns[2];
    int64_t waiting_since[2];
};

struct simulation {
    int64_t now;
    struct amounts capacity;
    struct user_limits limits;
    struct downtime downtime;
    size_t user_count;
    /* Optional: makes a user's next job, so that each always has a few waiting. */
    struct simulated_job (*invent)(const struct simulation *simulation, int64_t uid);
    bool is_first_come_first_served; /* instead of the policy */

    struct simulated_job jobs[MOST_SIMULATED_JOBS]; /* by id; the first is not used */
    int64_t last_id;
    int64_t first_unfinished;
    int64_t reserved; /* only if that is promised */
    struct simulated_user users[MOST_USERS];
};

/* Jobs are added in the order of their submission. */
void simulation_add(struct simulation *simulation, int64_t uid, struct simulated_job job);
/* Goes on to the next event, and schedules. Returns false when none is left. */
bool simulation_step(struct simulation *simulation);
bool simulation_is_running(const struct simulation *simulation, const struct simulated_job *job);

#define EACH_JOB(each, simulation)                                                                 \
    for (const struct simulated_job *(each) = (simulation)->jobs + 1;                              \
         (each) <= (simulation)->jobs + (simulation)->last_id; (each)++)
