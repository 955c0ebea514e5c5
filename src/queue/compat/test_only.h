/* --test-only, for sbatch and srun. */
#pragma once

#include "job/spec.h"

/* Fails if the queue would refuse the job. Otherwise says when the running jobs will have left room
 * for it; those that wait are not counted. Submits nothing. */
int test_only(const struct spec *spec);
