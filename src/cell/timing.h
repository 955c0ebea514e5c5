/* The time that a supervised job may take, which a scheduler can change while it runs. */
#pragma once

#include "record/cell.h"

struct timing {
    int64_t limit; /* or 0 */
    bool is_suspended;
    int64_t suspended_for; /* in earlier spells, which do not count against the limit */
};

/* For a live cell: notes it, stops or continues the processes, and wakes the keeper. Repeating it
 * does no harm. */
int timing_set(struct cell *cell, struct timing timing);
/* For the supervisors: when the time is up, by what the record says now; or NEVER. */
int64_t timing_deadline(struct cell *cell, int64_t started);
