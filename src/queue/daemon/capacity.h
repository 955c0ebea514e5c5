/* What the machine has to give, and which limits its cells can enforce. */
#pragma once

#include "queue/daemon/daemon.h"

/* Fails if no cell can be built here. Zero in `wanted` is as much as there is. */
int capacity_measure(struct daemon *daemon, struct amounts wanted);
