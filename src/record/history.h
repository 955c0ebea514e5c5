/* The records of cells that are gone, one after another in DATA/NODE/history. A file that is half
 * of HistorySize becomes history.old, and so pushes out the one before it. */
#pragma once

#include "config/config.h"
#include "record/cell.h"

/* Makes DATA/NODE if need be, and returns it. */
char *history_prepare(const char *data_dir, const char *node);
/* May block for ever, since the folder may be on a server. */
int history_write(const struct cell *cell);
/* The same in an errand, which gets a moment. A failure is only traced. */
void history_add(const struct cell *cell);
/* Newest first, for as long as `visit` returns true. It skips what is torn. */
int history_each(const struct config *config, bool (*visit)(struct cell *cell, void *context),
                 void *context);
