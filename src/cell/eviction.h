/* Expendable held scratch (results/hold.h) makes way for new jobs, the oldest first. */
#pragma once

#include "config/config.h"

/* Deletes some if the base folder's disk is short of space, and in any case `wanted` bytes. It may
 * block on a disk that hangs. Returns whether anything went. */
bool evict_to_make_room(const struct config *config, int64_t wanted);
