/* Whether the controller sends jobs to this node. A drain is ours if its reason starts with
 * "jobcell: ", and somebody else's is left alone. Each returns 1 if it has changed something. */
#pragma once

#include "slurm/controller.h"

int node_state_drain(const struct controller *controller, const char *reason);
int node_state_resume(const struct controller *controller);
/* Makes ours the drain that Slurm has set because it could not end a step of this job, which began
 * at `began` by clock_calendar. */
int node_state_take_over(const struct controller *controller, const char *job, int64_t began,
                         const char *reason);
