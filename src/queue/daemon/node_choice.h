/* What a job asks of its node, which on a cluster would choose among several. */
#pragma once

#include "job/spec.h"
#include "queue/daemon/daemon.h"

/* Refuses a constraint that the configured Features do not meet, and turns "all of it" into
 * numbers. */
int node_choice_settle(const struct daemon *daemon, struct spec *spec);
