/* What becomes of a scratch folder's files. */
#pragma once

#include "record/cell.h"

/* Deletes the folder, then its volume, and last its label. If it `yields`, it gives way to running
 * jobs for as long as the disk has room. */
int disposal_delete(struct cell *cell, bool yields);
/* Leaves the files where their user can get at them, and safe from a power cut. */
int disposal_keep(struct cell *cell);
/* Also for a cell that is held, whose scratch has copies by now. */
int disposal_delete_annexes(struct cell *cell);
/* Whether it is plain folders with nothing in them, on a disk that this process may touch. */
bool disposal_is_trivial(const struct cell *cell);
