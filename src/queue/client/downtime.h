/* Planning a downtime, for our own command and for scontrol. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* `start` is a clock_calendar, and a `length` of 0 has no end. It warns of the jobs that may still
 * run then. */
int downtime_plan(const char *name, int64_t start, int64_t length, bool replaces);
/* `name` may be NULL. */
int downtime_cancel(const char *name);
