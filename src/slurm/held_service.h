/* The node's half of `held`, `fetch` and `destroy` from a login node. A task of the user's asks,
 * and gets two pipes: see protocol.h. held_client.h has the other half. */
#pragma once

#include "config/config.h"

/* Starts a process that writes the answer, and sets `pipes` to the ends that the task reads. */
int held_service_answer(const struct config *config, int64_t uid, const char *request,
                        int pipes[2]);
