/* Runs a job in a cell, from its description. All that its user has chosen, such as the output
 * files, is done with that user's rights. */
#pragma once

#include "job/spec.h"

/* Returns the job's exit status, as `run` would, once the cell is gone. The report goes to
 * `report_fd`. */
int job_start(const struct spec *spec, const struct config *config, int report_fd);
/* Whether a cell is one of those, whose cores and GPUs its scheduler has counted already. */
bool job_was_started_in(const struct cell *cell);
/* What its user calls any cell: 12_3 for an array's task, and otherwise its id. */
const char *job_label_of(const struct cell *cell);
/* Whether its supervisors are of a release that heeds cell/timing.h. */
bool job_follows_timing(const struct cell *cell);
