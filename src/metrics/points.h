/* Usage as points in InfluxDB's line protocol. */
#pragma once

#include "metrics/snapshot.h"

/* One for the node, and one for each live cell. */
void points_write_snapshot(FILE *out, const struct snapshot *snapshot);
/* One for a cell in the history. Writing it twice does no harm. */
void points_write_job(FILE *out, const struct config *config, const struct cell *cell,
                      const struct usage *usage);
