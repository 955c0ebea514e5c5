/* What a cell is made of. Each kind of resource is one module behind this interface, and
 * cell/life.c walks a table of them: forwards to build, backwards to tear down. */
#pragma once

#include "record/cell.h"

struct resource {
    const char *name; /* NULL for one that traces its own work */
    /* Optional: makes the resource, noting in the record whatever `release` will need before it
     * does. */
    int (*acquire)(struct cell *cell);
    /* Optional: gives it back, in any process. Succeeds if it was never made, is half made or is
     * gone. */
    int (*release)(struct cell *cell);
    bool is_slow; /* releasing it may take long, and the next job need not wait */
};

extern const struct resource adopted_resource;
extern const struct resource slots_resource;
extern const struct resource cgroup_resource;
extern const struct resource scratch_resource;
extern const struct resource namespace_resource;
