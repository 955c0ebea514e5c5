/* Closes a cell's account, for its history and its --summary. Nothing here waits for whoever
 * collects or exports the figures. */
#pragma once

#include "cell/accounting/report.h"
#include "resource/resource.h"

/* With --sample, the process that draws the cell's curves. It only reads, and is killed unasked. */
extern const struct resource sampler_resource;

/* When the job is about to start. Sets `started` and `preparation`, for the caller to note. */
void account_open(struct cell *cell);
/* When the job's processes are gone. Only the first call counts, and returns true. `report` is
 * NULL where no supervisor saw the job end. */
bool account_close(struct cell *cell, const struct report *report);
/* After that: a job whose results have not arrived has not succeeded. */
void account_note_failed_stage_out(struct cell *cell);
/* Also after that, if the job has started and asked for one. */
void account_print_summary(const struct cell *cell);
/* When the record has gone. Returns whether the cell is to be added to the history. */
bool account_release(struct account *account);
