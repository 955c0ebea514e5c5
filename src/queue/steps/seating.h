/* Gives a step its number, its cores and its GPUs, out of what the job's other steps leave. */
#pragma once

#include "queue/steps/book.h"
#include "queue/steps/order.h"
#include "record/cell.h"

/* Returns 1 once the step is in the book, with `entry` filled in, and 0 if it must wait. On the way
 * it ends the steps whose supervisors have died. */
int seating_try(const struct order *order, const struct step_share *share, const struct cell *cell,
                struct book *book, struct strings *entry);

/* The name of a step's cgroup. */
char *seating_leaf(const struct strings *entry);
/* Kills all that is in that. Fails if something stays. */
int seating_clear(const struct cell *cell, const struct strings *entry);
