/* The daemon's small part in steps (steps/protocol.h). A running job's steps are in its book,
 * DATA/NODE/steps/ID. When the job ends, they move to the database. */
#pragma once

#include "queue/daemon/daemon.h"

/* Starts a supervisor, which does the rest with the client. */
int steps_start(struct daemon *daemon, int64_t id, const struct strings *request, int attachment);

/* Returns how many steps have got the signal, or -1 if the job has no book. `number` may be NULL
 * for all of its steps. */
int steps_signal(const struct daemon *daemon, int64_t id, const char *number, int signal);

/* Within a transaction, when a run has ended: replaces the steps of the job's run before. */
void steps_store(const struct daemon *daemon, int64_t id);
/* After that transaction. */
void steps_drop_book(const struct daemon *daemon, int64_t id);
/* Those of jobs whose end reached the disk just before a crash. */
void steps_drop_stale_books(struct daemon *daemon);

char *steps_book_path(const struct daemon *daemon, int64_t id);
