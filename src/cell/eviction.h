/* Expendable held scratch (results/hold.h) makes way for new jobs, the oldest first. */
#pragma once

#include "config/config.h"

/* Deletes some if the base folder's disk is short of space, and `wanted` bytes if there are so
 * many. It may block on a disk that hangs. Returns whether anything went. */
bool evict_to_make_room(const struct config *config, int64_t wanted);
