/* The file system as a job sees it. */
#pragma once

#include "record/cell.h"

/* Makes the cell's mounts, in a fresh mount namespace. Sets `forbidden` if the node lets us make
 * such a namespace but not mount in it, as Ubuntu does. */
int view_build(const struct cell *cell, bool *forbidden);

/* /tmp, or a subfolder if the job's working directory or a path of --pass-through is in a private
 * folder, so that rm -rf $TMPDIR cannot reach it. */
char *view_tmpdir(const struct cell *cell);

/* Where the job finds the script that was asked for, if it has a mount namespace. */
char *view_script_path(const struct cell *cell);
/* The id of the cell that we are in, if this one's scratch is part of that one's; or else NULL. */
char *view_outer_cell(const struct cell *cell);
