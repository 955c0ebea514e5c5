/* Moves a process of Slurm's into a job's cell. */
#pragma once

#include "plugins/helper.h"

/* Moves this thread in, if there is a cell to enter. The helper is asked unless it has left its
 * verdict: slurm/shortcut.h. Returns 0 or -1, as Slurm expects. */
int join_cell(const struct call *call);
