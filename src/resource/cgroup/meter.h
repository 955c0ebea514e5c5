/* Reads what the cgroups of a cell, or of one step, have counted. If the cell adopts its
 * job's, it is those. The files stay open, which keeps no cgroup from going. */
#pragma once

#include "record/cell.h"
#include "record/usage.h"

struct meter {
    int fds[FIGURE_COUNT];
    const struct meter_source *sources[FIGURE_COUNT];
};

struct meter meter_open(const struct cell *cell, const char *leaf);
struct usage meter_read(const struct meter *meter);
void meter_close(struct meter *meter);
/* One reading, for work that is over. */
struct usage meter_total(const struct cell *cell, const char *leaf);
