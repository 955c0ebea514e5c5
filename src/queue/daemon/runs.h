/* The jobs that are running: taking them up after a restart, signalling them, and seeing them end.
 */
#pragma once

#include "job/spec.h"
#include "queue/daemon/daemon.h"
#include "queue/wire.h"

/* Forgets the runs, and reads them from the database again. */
void runs_load(struct daemon *daemon);
/* Takes what `job` has. Returns the new run, which moves when the next is added. */
struct run *runs_add(struct daemon *daemon, struct job *job);
/* Keeps what the daemon needs of a run's spec. */
void runs_note_spec(struct run *run, const struct spec *spec);
void runs_free(struct daemon *daemon);
struct run *runs_find(struct daemon *daemon, int64_t id);
/* NULL if it has none, or none yet. */
struct cell *runs_open_cell(const struct daemon *daemon, int64_t id);

/* Looks at the run files' locks, for when a notification may have been missed. */
void runs_check_supervisors(struct daemon *daemon);

/* Within a transaction: ends the jobs whose cells are gone, and sends the signals that are due.
 * Returns when it must be called again at the latest, as a clock_now. */
int64_t runs_attend(struct daemon *daemon);
/* After that transaction: drops the runs that are over. */
void runs_drop_ended(struct daemon *daemon);

/* As `destroy` does, but without waiting. Returns whether the job had begun, and so cannot go back
 * to the queue by itself. */
bool runs_push_to_end(const struct daemon *daemon, int64_t id);
void runs_signal(const struct daemon *daemon, int64_t id, enum audience audience, int number);
