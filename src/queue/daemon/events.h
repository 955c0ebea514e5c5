/* What happens to a job, and through it to the other tasks of its array and to the jobs that depend
 * on it. All of this is within a transaction. */
#pragma once

#include "queue/model/dependency.h"
#include "queue/model/job.h"

/* If the event changes the job's state, saves the job with whatever else the caller has set. */
void events_apply(struct job *job, enum event event);
/* The same for a job that the caller has not read. Returns its state afterwards. */
enum state events_apply_to(int64_t id, enum event event);
/* The same for a cancel that a user has asked for. */
enum state events_cancel(int64_t id, int64_t uid);

/* Sets or clears one reason to wait, unless the job has ended. */
void events_set_waiting(int64_t id, enum wait_reason reason, bool waits);

/* For a new submission, whose jobs have WAIT_DEPENDENCY. Fails if a target is not there. */
int events_add_dependencies(int64_t submission, const struct dependencies *list);
