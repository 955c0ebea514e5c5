/* Writes and prunes the files of record/samples.h. */
#pragma once

#include "metrics/snapshot.h"
#include "record/samples.h"

/* Stores what the last look brought. An older cell gets fewer lines, each with the highest figures
 * since the one before, so that a month takes some five thousand. */
int samples_store(const struct config *config, struct subject *subject);
/* Deletes those that were written to longest ago, down to HistorySize. */
void samples_prune(const struct config *config);
