/* What a held cell has in memory moves to its scratch on disk, where it outlives the namespaces. */
#pragma once

#include "record/cell.h"

/* Whether the cell has anything in memory that it would keep: tmpfs scratch, or a /dev/shm that a
 * stage-out has not emptied. */
bool spill_is_needed(const struct cell *cell);
/* Whether its scratch, or a folder that its stage-out takes from, goes with its namespaces. */
bool spill_has_results_in_memory(const struct cell *cell);
int spill(struct cell *cell, bool memory_is_lost);
