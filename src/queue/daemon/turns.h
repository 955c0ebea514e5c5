/* Keeps whose turn it is between rounds, and over a restart. A promise goes to disk at once. The
 * users' standings change with every start, so a crash may cost the last minute of them. */
#pragma once

#include "queue/daemon/daemon.h"
#include "queue/policy/snapshot.h"

/* From a snapshot whose plan has been carried out. */
void turns_keep(struct daemon *daemon, const struct snapshot *snapshot);
void turns_break_promise(struct daemon *daemon);
/* If they have changed. */
void turns_save(struct daemon *daemon);
/* Fails if a running job has passed the reserved one, and would delay it with `more` time. */
int turns_check_extension(const struct daemon *daemon, const struct job *job, int64_t more);
