/* This node's folder of records. */
#pragma once

#include "config/config.h"
#include "record/cell.h"

/* Refuses a state folder that another user could tamper with. */
int store_check(const struct config *config);
/* The same, and makes the folder if need be. */
int store_prepare(const struct config *config);
/* The names of the records, sorted: all, or those of one id. A missing folder has none. Those
 * from before the host was renamed come last, as NODE/NAME. */
int store_list(const struct config *config, const char *id, struct strings *names);
/* `name` is an id, or a name from store_list. Fails as record_open does. */
int store_open(const struct config *config, const char *name, struct cell **cell);
char *store_path(const struct config *config, const char *name);

/* Whether SweepInterval has passed since this last said yes. */
bool store_sweep_is_due(const struct config *config);

/* Calls `visit` with every readable record that is in the same folder as this cell's. Fails
 * if one could not be read, and so may have a claim that nobody saw. Returns how many files there
 * are that no second look could make sense of, with an error that names one. */
int store_each_neighbour(const struct cell *cell,
                         void (*visit)(const struct cell *other, void *context), void *context);
/* Locks that folder until the descriptor is closed, for the few things that cells share. */
int store_lock(const struct cell *cell);
