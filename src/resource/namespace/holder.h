/* The small process that makes a cell's namespaces and stays in them. In a PID namespace it is
 * process 1: it reaps the orphans, and its death kills everything. */
#pragma once

#include "record/cell.h"

/* `flags` may have CLONE_NEWUSER and CLONE_NEWPID. Sets and notes `holder`, `has_user` and
 * `pid`. Sets `forbidden` if the node does not allow such namespaces. */
int holder_start(struct cell *cell, int flags, bool *forbidden);
