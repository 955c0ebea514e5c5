/* Which of the submitter's variables a job or a step gets: --export and its relatives. In an
 * environment, the last item of a name counts. */
#pragma once

#include "job/spec.h"

/* Applies --export for srun. A step always keeps HOME, PATH and the like. */
void export_for_step(const struct strings *flags, struct strings *environment);
/* Applies --export, --export-file and --get-user-env for sbatch. It may run a login shell. */
int export_for_batch(const struct strings *flags, struct spec *spec);
/* Whether --export names this variable. */
bool export_names(const struct strings *flags, const char *variable);
