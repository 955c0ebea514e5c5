/* Takes the node out of Slurm's service for as long as a cell stays stuck or the node is unfit
 * (cell/fitness.h), and puts it back.
 *
 * No lock is held, since the controller may be slow. A race can leave the node in the wrong state,
 * but whatever keeps it out says so again at each try, and each sweep resumes it if nothing does.
 */
#pragma once

#include "config/config.h"
#include "record/cell.h"

/* For a cell that is stuck. Logs its own failure. */
void drain_if_due(struct cell *cell);
/* For one that is clean. Resumes the node, unless something else keeps it out. */
int drain_lift(struct cell *cell);

/* For the current error, a fault of the node's that this job has met. Leaves a process that reviews
 * the node until it is back. */
void drain_for_fault(const struct config *config, const char *job);
/* Looks at the node's fitness, and drains or resumes it. Fails if it is unfit. */
int drain_review(const struct config *config);
/* When slurmd starts: sweeps in the background, and lifts a drain that has lost its cause. */
void drain_review_in_background(const struct config *config);
