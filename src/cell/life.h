/* The life of a cell: built from its record, and torn down from it by whoever comes. */
#pragma once

#include "resource/resource.h"

/* Acquires the resources of a cell that has been recorded, runs its prologs and its stage-in, and
 * makes it `live`. Fails if it is destroyed meanwhile. After a failure, tear it down. */
int cell_build(struct cell *cell);
/* For a cell that stages in late: does that, under the teardown lock, before the job starts. */
int cell_stage_in(struct cell *cell);
/* For a scheduler that reports the job's end before it ends the cell: does the stage-out now, under
 * the teardown lock. Unless it `is_final`, the teardown does it again. After a failure,
 * `hold.since` says whether the files will be held. */
int cell_stage_out(struct cell *cell, bool is_final);
/* Opens the namespaces of a live cell for a step. A persistent cell gets new ones if they are gone.
 */
int cell_reach(struct cell *cell);

/* Refuses new steps, and sends TERM to the processes unless somebody already has. Needs no
 * lock, does not wait, and works as far as it can if the record cannot be written. */
void cell_close(struct cell *cell, enum cell_ending ending);
/* After cell_close: waits out the grace, and kills. Fails if processes remain. */
int cell_kill_all(struct cell *cell);

/* Takes the teardown lock. Fails with EAGAIN if another process still has it at the deadline. */
int cell_claim(struct cell *cell, int64_t deadline);
/* How long to wait for another process's teardown. */
int64_t cell_teardown_patience(const struct cell *cell);
/* The one teardown, for a cell in any condition, under the teardown lock. It ends with the cell
 * gone, `held`, or handed to its warden. If something cannot be released the cell is left `stuck`,
 * and this fails. */
int cell_teardown(struct cell *cell, struct teardown *teardown);
/* Leaves the cell `stuck` with the current error, and with a warden. Returns -1. */
int cell_mark_stuck(struct cell *cell);
/* Logs the current error, with what holds the cell. */
void cell_log_stuck(const struct cell *cell);

/* The state as an onlooker sees it, or -1 if the cell is gone. */
int cell_observe(struct cell *cell);
