/* Looks at the cells of this node, and changes nothing. */
#pragma once

#include "config/config.h"
#include "record/cell.h"

struct survey {
    const char *id;    /* NULL for all */
    bool with_orphans; /* also scratch that has lost its record */
    bool only_retired; /* those that have given up their id, as held ones have */
    bool quiet;
    void (*visit)(struct cell *cell, enum cell_state state, void *context);
    void *context;
};

/* Visits one cell at a time. Logs what it cannot read, goes on, and returns how many such
 * things there were. Fails if the state folder is unusable. */
int survey_cells(const struct config *config, const struct survey *survey);
