/* Where each private folder's files are. One with a base folder of its own has them in an annex to
 * the scratch, ITS_BASE/NODE/NAME, which comes and goes with that. */
#pragma once

#include "linux/tree.h"
#include "record/cell.h"

enum folder_home {
    HOME_SCRATCH,
    HOME_MEMORY,
    HOME_ANNEX,
};

enum folder_home folder_home(const struct cell *cell, const char *dir);
/* The host's path of what is mounted on the folder, or NULL if that is a tmpfs of its own. */
char *folder_backing(const struct cell *cell, const char *dir);

bool annexes_exist(const struct cell *cell);
int annexes_make(const struct cell *cell);
int annexes_delete(const struct cell *cell, const struct tree_options *options);
