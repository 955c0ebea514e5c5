/* `exec` and `stage`: one more step in a cell that is live. */
#pragma once

#include "config/config.h"
#include "record/cell.h"

/* Fails if there is no such cell, or it is not live. */
int exec_open_cell(const struct config *config, const char *id, struct cell **cell);

/* Logs its own failures, and returns the exit status. `report_fd` may be -1. */
int exec_run(struct cell *cell, char **argv, int report_fd);
int exec_stage(struct cell *cell, const char *source, const char *destination);
