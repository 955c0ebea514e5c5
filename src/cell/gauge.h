/* How full the scratch of a cell with a cap is. */
#pragma once

#include "record/cell.h"

struct gauge {
    int64_t used; /* -1 if it could not be read */
    bool full;
};

/* Also works in a closed cell, for as long as it has its namespaces. */
struct gauge gauge_read(struct cell *cell);
/* The same, after a volume has given back the space of its deleted files. */
struct gauge gauge_trim_and_read(struct cell *cell);
