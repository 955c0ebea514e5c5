/* Finishes cells from outside: those that are proven dead, and those that somebody destroys. */
#pragma once

#include "config/config.h"
#include "linux/child.h"
#include "record/cell.h"

/* Finishes every dead or stuck cell, and calls `cleaned` (which may be NULL) for each. Logs what
 * remains, and returns how many things do. Fails if the state folder is unusable. */
int sweep_all(const struct config *config, void (*cleaned)(const struct cell *cell));
/* The same, but only if the base folder has scratch without a record. */
int sweep_orphans(const struct config *config, void (*cleaned)(const struct cell *cell));
/* Ends every cell of this id, live or not; held ones only if there is no other. Returns as
 * sweep_all does. */
int sweep_destroy(const struct config *config, const char *id);

/* Gives a cell whose record has been lost a new one, from its label. Returns whether it may have.
 */
bool sweep_restore_record(const struct config *config, const char *id);

/* Records a new cell. A dead one that has the id is finished first; a live one is an error. */
int sweep_take_id(const struct config *config, struct cell *cell);

/* Starts a sweep in a child if SweepInterval has passed, so that a node heals with no timer. */
void sweep_start_if_due(const struct config *config, struct child *sweeper);
/* Gives that child the moment it needs if it has found nothing, and then leaves it to itself. */
void sweep_leave_running(struct child *sweeper);
