/* `run`: a job in a cell of its own, from start to clean. */
#pragma once

#include "cell/request.h"

/* Logs its own failures, and returns the exit status. `report_fd` may be -1. */
int front_run(const struct request *request, const struct config *config, char **argv,
              int report_fd);
