/* `run`: a job in a cell of its own, from start to clean. */
#pragma once

#include "config/config.h"
#include "record/cell.h"

/* Takes a cell that is not yet recorded. Logs its own failures, and returns the exit status.
 * `report_fd` may be -1. */
int front_run(struct cell *cell, const struct config *config, char **argv, int report_fd);
