/* Shows the queue to the policy, and does what that decides. */
#pragma once

#include "queue/daemon/daemon.h"

/* Within a transaction: marks jobs as running, and adds them to the runs as new. */
void schedule(struct daemon *daemon);
