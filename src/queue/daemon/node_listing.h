/* The answer to the request `node`: what the machine has, who has it, and its rules. */
#pragma once

#include "queue/daemon/daemon.h"

void describe_node(struct daemon *daemon, const struct strings *request, struct strings *answer);
