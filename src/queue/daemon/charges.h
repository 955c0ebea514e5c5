/* Keeps the books of what jobs have had, within a transaction. */
#pragma once

#include "queue/daemon/daemon.h"

/* Charges a job's run up to a time. The caller saves the job. */
void charges_settle(const struct daemon *daemon, struct job *job, int64_t until);
/* For all that run, up to now. */
void charges_settle_all(struct daemon *daemon);
/* A page of the books, for the request `usage`. */
void charges_list(const struct strings *request, struct strings *answer);
