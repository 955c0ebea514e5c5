/* A machine with users who never run out of jobs, scheduled by the queue's real policy. It keeps
 * its own books, so that a test need not take the policy's word. */
#pragma once

#include "queue/policy/plan.h"

enum {
    MOST_USERS = 4,
    MOST_SIMULATED_JOBS = 1000,
};

struct simulated_job {
    struct candidate candidate;
    int64_t duration; /* which the policy does not know */
    bool has_started;
    int64_t start;
};

struct simulation {
    int64_t now;
    struct amounts capacity;
    size_t user_count;
    /* Makes a user's next job. Each user always has a few waiting. */
    struct simulated_job (*invent)(const struct simulation *simulation, int64_t uid);

    struct simulated_job jobs[MOST_SIMULATED_JOBS]; /* by id; the first is not used */
    int64_t last_id;
    int64_t reserved;
    int64_t last_turns[MOST_USERS];
};

/* Goes on to the next end of a job, and schedules. Returns false when there is no room for more
 * jobs. */
bool simulation_step(struct simulation *simulation);
bool simulation_is_running(const struct simulation *simulation, const struct simulated_job *job);

#define EACH_JOB(each, simulation)                                                                 \
    for (const struct simulated_job *(each) = (simulation)->jobs + 1;                              \
         (each) <= (simulation)->jobs + (simulation)->last_id; (each)++)
