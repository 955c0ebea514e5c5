/* Carries the tasks' output from a pipe each to where it goes, with their labels. */
#pragma once

#include <stdbool.h>

struct funnel;

struct funnel *funnel_new(void);
/* Returns the end that a task writes to. A `destination` above 2 becomes ours. `label` may be NULL.
 * With `in_lines`, a line of up to 64K is never torn. */
int funnel_add(struct funnel *funnel, int destination, const char *label, bool in_lines);
int funnel_start(struct funnel *funnel);
/* Writes out what the pipes have, waits for no more, and frees. */
void funnel_finish(struct funnel *funnel);
