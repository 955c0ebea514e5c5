/* --stage-in and --stage-out. */
#pragma once

#include "record/cell.h"

/* Fills in the cell's paths from lists of SOURCE:DEST. Unless they `are_settled`, a destination
 * that is a folder now gets a final slash. */
int staging_resolve(struct cell *cell, const struct strings *ins, const struct strings *outs,
                    bool are_settled);

int staging_copy_in(struct cell *cell);
/* Tries every copy, logs those that fail, and returns whether all have succeeded. */
bool staging_try_out(struct cell *cell);
/* The same if it is due, and notes how it went. */
void staging_copy_out(struct cell *cell);

/* ARRAY_TASK, or NULL. */
char *staging_task_name(const struct staging *staging);
/* For a cell that has ended: whether a result is not where it was asked for. */
bool staging_has_failed(const struct staging *staging);

/* Whether a stage-out's source is in this folder of the cell. */
bool staging_takes_from(const struct cell *cell, const char *folder);
