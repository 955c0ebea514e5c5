/* What happens to one job. It takes the same few steps however many others depend on it: what
 * follows for them goes to the backlog. All of this is within a transaction. */
#pragma once

#include "queue/model/job.h"

/* If the event changes the job's state, saves the job with whatever else the caller has set. */
void events_apply(struct job *job, enum event event);
/* The same for a job that the caller has not read. Returns its state afterwards. */
enum state events_apply_to(int64_t id, enum event event);
/* The same for a cancel that a user has asked for. */
enum state events_cancel(int64_t id, int64_t uid);

/* Gives a job other reasons to wait, and saves it. */
void events_change_waiting(struct job *job, unsigned dropped, unsigned added);
/* Sets or clears one reason to wait, unless the job has ended. */
void events_set_waiting(int64_t id, enum wait_reason reason, bool waits);
