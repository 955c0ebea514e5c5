/* A small process that comes back to a cell that has no supervisor: at its time limit, to
 * delete its scratch in the background, and again and again while it is stuck. It is a convenience:
 * a sweep does the same work without it. */
#pragma once

#include "record/cell.h"

/* Replaces the cell's warden, unless we are it. */
int warden_start(struct cell *cell);
/* When nothing is left to come back for, or the caller takes over its work. */
void warden_dismiss(struct cell *cell);
