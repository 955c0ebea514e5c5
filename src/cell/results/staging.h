/* --stage-in and --stage-out. */
#pragma once

#include "record/cell.h"

/* Fills in the cell's paths from lists of SOURCE:DEST. */
int staging_resolve(struct cell *cell, const struct strings *ins, const struct strings *outs);

int staging_copy_in(struct cell *cell);
/* Tries every copy, logs those that fail, and returns whether all have succeeded. */
bool staging_try_out(struct cell *cell);
/* The same if it is due, and notes how it went. */
void staging_copy_out(struct cell *cell);

/* Whether a stage-out's source is in this folder of the cell. */
bool staging_takes_from(const struct cell *cell, const char *folder);
