/* The options that sbatch and srun share: what a job asks for. */
#pragma once

#include "job/spec.h"
#include "queue/compat/shape.h"

/* Fills in a spec that client_begin_spec has made. */
int allocation_describe(const struct strings *flags, struct spec *spec);
/* What the options ask for on this machine, for a job or for a step. */
int allocation_shape(const struct strings *flags, struct shape *shape);
