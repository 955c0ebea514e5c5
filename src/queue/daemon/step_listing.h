/* Answers the request `steps`. client/steps.h says what a step has. */
#pragma once

#include "queue/daemon/daemon.h"

/* One page of a job's log, from the byte `after` on, with `more` if there is another. The first
 * page starts with the steps that run. Of two entries for one step, the later counts. */
void step_listing_of_job(struct daemon *daemon, int64_t reader, int64_t id, int64_t after,
                         struct strings *answer);
