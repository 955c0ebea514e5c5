/* Whose turn it is: the user with the fewest CPUs in use, and among equals whoever has waited
 * longest for a turn. */
#pragma once

#include "queue/policy/snapshot.h"

/* The line whose first job is next, or NULL if all are empty. */
struct line *order_next_line(const struct snapshot *snapshot);
/* Puts the lines in the order in which they may use what a reserved job leaves idle. */
void order_for_backfill(struct snapshot *snapshot);
/* Sends a user to the back, among equals. */
void order_note_turn(const struct snapshot *snapshot, struct line *line);
