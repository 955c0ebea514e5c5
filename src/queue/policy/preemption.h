/* Which preemptible jobs must go, so that another can start. */
#pragma once

#include "queue/policy/snapshot.h"

/* For a job that fits within `bound` if they all go. Marks as few as it needs as leaving, and
 * spares first those that have run longest. Returns the share that the job will then have. */
struct amounts preemption_make_way(struct snapshot *snapshot, const struct candidate *job,
                                   struct amounts bound);
