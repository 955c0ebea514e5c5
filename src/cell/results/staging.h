/* --stage-in and --stage-out. */
#pragma once

#include "record/cell.h"

/* Checks their form, and looks at no file. */
int staging_check(const struct strings *ins, const struct strings *outs);
/* Fills in `stage_ins` and `stage_outs` from lists of SOURCE:DEST. */
int staging_resolve(struct cell *cell, const struct strings *ins, const struct strings *outs);
/* A path in the cell must be absolute, since the job's working directory is the host's. */
int staging_check_cell_path(const char *path);

int staging_copy_in(struct cell *cell);
/* If it is due. A failure is logged and noted, and does not stop the other copies. */
void staging_copy_out(struct cell *cell);
