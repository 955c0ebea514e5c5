/* Which cores and GPUs a job gets. */
#pragma once

#include "base/text.h"
#include "linux/cpus.h"
#include "queue/policy/snapshot.h"

/* Whether a job fits. If so, `share` is set to its own, with the types of the GPUs that it gets;
 * that may be NULL. */
bool placement_fit(const struct candidate *job, struct amounts room, struct amounts *share);

/* These return lists with commas, or NULL for none. */
char *placement_choose_cores(const struct topology *topology, const cpu_set_t *taken,
                             int64_t count);
/* The queue numbers its GPUs from 0. */
char *placement_choose_gpus(int64_t capacity, const struct strings *taken, int64_t count);
