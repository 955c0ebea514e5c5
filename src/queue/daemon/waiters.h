/* The clients whose answer has to wait: for jobs to end, or for a request's backlog to be done. */
#pragma once

#include "queue/daemon/requests.h"

/* The server's callback. Its context is the service. */
void waiters_lose(const struct client *client, void *context);

/* Answers those whose jobs have ended, or whose backlog is done. */
void waiters_answer(struct service *service);
/* After a commit has failed: gives its error to those who wait for their backlog. */
void waiters_refuse_unfinished(struct service *service);
/* Cancels the attached jobs that wait for a client that has not come. */
void waiters_cancel_abandoned(struct service *service);
const struct client *waiters_find_attached(const struct service *service, int64_t id);
