/* A step's supervisor: it waits for the step's turn, starts the launcher in a cgroup of its own in
 * the job's cell, and ends and accounts for the step. protocol.h has its place among the others. */
#pragma once

#include "config/config.h"

/* Whatever goes wrong is told to srun. */
void supervisor_run(const struct config *config);
