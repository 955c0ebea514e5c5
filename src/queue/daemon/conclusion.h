/* Finds out how a run has ended, from its run file and from what is left of its cell. */
#pragma once

#include "queue/daemon/daemon.h"

/* Within a transaction, for a run whose supervisors have gone. Sets `is_over`, unless the job must
 * keep its share for now. */
void conclude_run(struct daemon *daemon, struct run *run);
