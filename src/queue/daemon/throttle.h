/* An array's throttle is so many places. A task that wants one (job_wants_place) has one, or else
 * has WAIT_THROTTLE. So a task that is held, or waits for another job, keeps no other from running.
 */
#pragma once

#include "queue/model/job.h"
#include "queue/model/submission.h"

/* For a job that has changed, before it is saved: takes a place, or passes its own on. */
void throttle_mind(struct job *job, bool wanted_place);
/* For an array whose throttle has changed. Tasks that run go on. */
void throttle_set(const struct submission *submission);
/* The backlog's part of that: gives a waiting task a spare place, or takes one that is too many. */
void throttle_even_out(struct job *job);
