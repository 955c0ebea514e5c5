/* The GPUs and cores that cells from outside the queue have claimed. */
#pragma once

#include "queue/daemon/daemon.h"

/* Sets `outside` and `outside_cores`. Returns whether there are any; nothing tells us when they
 * come back. */
bool outsiders_count(struct daemon *daemon);
