/* How a job's options come back to its user: as variables in the job, and as labels in listings. */
#pragma once

#include "job/spec.h"
#include "queue/compat/shape.h"

/* Those of Slurm's variables that follow from the options. job/variables.h has the others. */
void echo_as_variables(const struct strings *flags, const struct shape *shape,
                       struct strings *environment);
/* Sizes are in bytes. */
void echo_as_labels(const struct strings *flags, const struct shape *shape, struct strings *labels);
