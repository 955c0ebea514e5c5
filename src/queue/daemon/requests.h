/* What clients may ask of the daemon. Each request is one transaction, answered once it is on disk.
 * One that changes many jobs puts that on the backlog, and is answered when that is done.
 */
#pragma once

#include "queue/daemon/daemon.h"
#include "queue/daemon/server.h"

struct service {
    struct daemon daemon;
    struct server server;
};

/* The server's callback. Its context is the service. */
void requests_handle(struct client *client, const struct strings *request, void *context);
