/* Takes the node out of Slurm's service while one of its jobs' cells stays stuck. */
#pragma once

#include "record/cell.h"

/* For a cell that is stuck. Logs its own failure. */
void drain_if_due(struct cell *cell);
/* For one that is clean. Resumes the node, unless another cell needs it drained. */
int drain_lift(struct cell *cell);
