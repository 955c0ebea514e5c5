/* What a cell is made of. Each kind of resource is one module behind this interface, and
 * cell/life.c walks a table of them: forwards to build, backwards to tear down. */
#pragma once

#include "record/cell.h"

/* The circumstances of one teardown. All false is right for a caller that waits for everything. */
struct teardown {
    bool unattended;       /* nobody asked us for it, so the job's hooks get no output of ours */
    bool may_hand_over;    /* somebody is waiting for us, so the warden does the deleting */
    bool yields;           /* we are that warden, and give way to running jobs */
    bool has_killed_all;   /* the caller has just seen the last process go */
    bool defers_history;   /* the caller writes it, once nobody waits */
    bool stage_out_failed; /* set by the teardown */
};

struct resource {
    const char *name; /* NULL for one that traces its own work */
    /* Optional: makes the resource, noting in the record whatever `release` will need before it
     * does. */
    int (*acquire)(struct cell *cell);
    /* Optional: gives it back, in any process. Succeeds if it was never made, is half made or is
     * gone. */
    int (*release)(struct cell *cell, const struct teardown *teardown);
    bool is_slow; /* releasing it may take long, and the next job need not wait */
};
