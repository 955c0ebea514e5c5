/* Closes a cell's account, for its history and its --summary. Nothing here waits for whoever
 * collects or exports the figures. */
#pragma once

#include "cell/accounting/report.h"
#include "resource/resource.h"

/* With --sample, the process that draws the cell's curves. It only reads, and is killed unasked. */
extern const struct resource sampler_resource;

/* When the job is about to start. Sets `started` and `preparation`, for the caller to note. */
void account_open(struct cell *cell);
/* When the job's processes are gone; only the first call counts. `report` is NULL where no
 * supervisor saw the job end. */
void account_close(struct cell *cell, const struct report *report);
/* When the record has gone. */
void account_file(struct cell *cell);
