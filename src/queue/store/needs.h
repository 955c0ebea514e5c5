/* A need is one dependency of a submission, or of one of its tasks. It has an id of its own, and
 * keeps the first verdict that it gets. */
#pragma once

#include "queue/model/dependency.h"

/* For need.job, instead of an id. */
enum {
    ALL_JOBS = 0,
    EACH_TASK = -1, /* a pattern, from which each task gets a need of its own */
};

struct need {
    int64_t id;
    int64_t submission;
    int64_t job;
    bool any_of;
    struct dependency dependency;
    struct id_range target; /* all 0 if no such job is known */
    enum verdict verdict;
};

/* Returns its id. Those that are inserted one after another have consecutive ids. */
int64_t needs_insert(const struct need *need);
/* Returns whether it is there. */
bool needs_read(int64_t id, struct need *need);
void needs_set_verdict(int64_t id, enum verdict verdict);
/* With their alarms. */
void needs_drop(int64_t submission);

/* Of those with just this `job`. */
struct tally needs_tally(int64_t submission, int64_t job);
/* Up to `most` of those that are not met and have either `job`, in order. */
struct ids needs_list_unmet(int64_t submission, int64_t job, int64_t other_job, int64_t most);
/* The first `most` with ids above `after` that have no verdict yet and just this target. */
struct ids needs_list_on(struct id_range target, int64_t after, int64_t most);

/* A singleton's target is made up, so that needs_list_on finds it. */
struct id_range needs_singleton_target(int64_t submission);
