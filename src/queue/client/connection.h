/* One request's connection to the daemon. */
#pragma once

#include "config/config.h"

#include <stdint.h>

/* Whether there is a queue that is not our own: the machine's, for an ordinary user. */
bool connection_is_to_another_user(const struct config *config);
/* `patience` is for a daemon that is restarting. */
int connection_open(int64_t patience);
/* `attachment` is sent too, unless it is -1. Fails with ECONNRESET if the daemon goes meanwhile. */
int connection_exchange(int fd, const struct strings *request, int attachment, int64_t deadline,
                        struct strings *answer);
