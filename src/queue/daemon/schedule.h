/* Decides which jobs start.
 *
 * The user with the fewest CPUs in use goes first, with their oldest job. The first such job that
 * does not fit is reserved until it starts, and another may pass it only if that cannot delay it.
 */
#pragma once

#include "queue/daemon/daemon.h"

/* Within a transaction: marks jobs as running, and adds them to the runs as new. */
void schedule(struct daemon *daemon);
struct amounts schedule_free_amounts(const struct daemon *daemon);
