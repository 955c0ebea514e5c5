/* In a user namespace, root's files seem to belong to nobody, and ssh refuses to read its settings
 * from such a file. So each is covered by a read-only copy that is the user's own. */
#pragma once

#include "record/cell.h"

/* In the cell's fresh mount namespace. */
int stand_ins_mount(const struct cell *cell);
