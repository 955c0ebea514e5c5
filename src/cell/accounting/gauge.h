/* How full the scratch of a cell is. */
#pragma once

#include "record/cell.h"

struct gauge {
    int64_t used; /* -1 if it could not be read */
    bool full;
};

/* For a cell with a cap. Also works in a closed one, for as long as it has its namespaces. */
struct gauge gauge_read(struct cell *cell);
/* The same, after a volume has given back the space of its deleted files. */
struct gauge gauge_trim_and_read(struct cell *cell);

/* The bytes in use, also for a cell with no cap; or -1. */
int64_t gauge_measure(struct cell *cell);
