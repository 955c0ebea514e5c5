/* Which cores and GPUs a job gets. */
#pragma once

#include "queue/daemon/daemon.h"

/* Returns how many CPUs this process may use. */
int64_t placement_open(void);
void placement_close(void);

/* Sets `cores` and `devices`. A queue that has more CPUs than the machine binds no job. */
void placement_choose(const struct daemon *daemon, struct run *run);
