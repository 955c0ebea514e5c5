/* The choices in which a scheduler's cells differ from those of a plain `run`, which are all zero.
 * The scheduler makes them, the record keeps them, and the core follows them without knowing whose
 * they are. */
#pragma once

#include "base/text.h"

/* Who sees to it that no two cells have one GPU or core. */
enum slot_source {
    SLOTS_CLAIMED,  /* the cell looks for free ones, and is refused if there are none */
    SLOTS_RESERVED, /* the scheduler has chosen the cores and counted the GPUs, so the cell waits */
    SLOTS_EXTERNAL, /* the scheduler hands them out and fences them, and the cell has none */
};

struct policies {
    /* The name of the overseer (cell/overseer.h) that says when the cell is over, and is told when
     * it is stuck; or NULL. */
    char *overseer;

    /* The cell is built without looking at any path of its user's, since that could hang the
     * builder. Whoever enters it first calls cell_stage_in. */
    bool stages_in_late;
    /* The job has cells on other nodes too, so a result that is missing here is no failure. */
    bool results_may_be_elsewhere;

    /* The job runs in cgroups of the scheduler's, which measure it, and which the cell adopts. Its
     * own are then only for hooks and copies, and lie outside the builder's. */
    bool adopts_cgroups;
    /* Where those may go on version 2, relative to its root and best first. */
    struct strings cgroup_homes;

    /* The private folders on disk belong to the cell's user, and not to root as /tmp does. */
    bool user_owns_folders;

    enum slot_source slots;
    /* A variable that, if the job has it, is to give the node's numbers for its GPUs; or NULL. */
    char *gpu_numbers_variable;
};

struct policies policies_copy(const struct policies *policies);
