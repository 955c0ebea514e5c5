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

/* The server's callbacks. Their context is the service. */
void requests_handle(struct client *client, const struct strings *request, void *context);
void requests_lose(const struct client *client, void *context);

/* Answers those whose jobs have ended, or whose backlog is done. */
void requests_answer_waiting(struct service *service);
/* After a commit has failed: gives its error to those who wait for their backlog. */
void requests_refuse_unfinished(struct service *service);
/* Cancels the attached jobs that wait for a client that has not come. */
void requests_cancel_abandoned(struct service *service);
const struct client *requests_find_attached(const struct service *service, int64_t id);
