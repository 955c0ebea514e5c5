/* `run`: a job in a cell of its own, from start to clean. */
#pragma once

#include "cell/request.h"
#include "cell/steps/step.h"

/* Logs its own failures, and returns the exit status. `report_fd` may be -1. */
int front_run(const struct request *request, const struct config *config, step_body *body,
              const void *context, int report_fd);
