/* The cells whose jobs are over: first those that are still stuck, held or being deleted, and then
 * the history, newest first. */
#pragma once

#include "config/config.h"
#include "record/cell.h"

/* For as long as `visit` returns true. */
int past_each(const struct config *config, bool (*visit)(struct cell *cell, void *context),
              void *context);

/* Calls `visit` for the newest cell that has an id, a name, or a task's label such as 12_3: a live
 * one too. Its `state` is NULL if it is gone. `uid` is whose job it must be, or -1 for any cell.
 * Returns whether there is one, or -1. */
typedef void cell_finder(struct cell *cell, const char *state, void *context);
int past_find(const struct config *config, const char *name, int64_t uid, cell_finder *visit,
              void *context);

bool past_was_preempted(const struct cell *cell);
/* For people: its outcome, or "preempted", which programs see as "cancelled". NULL if it has none.
 */
const char *past_outcome_in_words(const struct cell *cell);

/* These are -1 if they are not known. */
int64_t past_exit_code(const struct cell *cell);
int64_t past_wall(const struct cell *cell);
/* From the job's end until the node had everything back. */
int64_t past_cleanup(const struct cell *cell);
