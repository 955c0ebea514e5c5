/* How a job's row changes. All of this is within a transaction. */
#pragma once

#include "queue/wire.h"

struct ids {
    int64_t *items;
    size_t count;
};
void ids_add(struct ids *ids, int64_t id);
void ids_free(struct ids *ids);
#define AUTO_IDS __attribute__((cleanup(ids_free)))

/* For SQL whose first two values are a target's. */
#define IS_TARGET                                                                                  \
    "(family = ?1 AND task BETWEEN ?2 AND CASE WHEN ?2 < 0 THEN 1e10 ELSE ?2 END OR ?2 < 0 AND "   \
    "jobs.id = ?1)"

/* Fails if there is no such job. */
int jobs_find(struct target target, struct ids *ids);

bool jobs_are_unfinished(struct target target);

/* `text` is as for sbatch --dependency. */
int jobs_add_needs(int64_t family, const char *text);
/* Lets those go on that were waiting for this job to start or end. */
void jobs_tell_dependents(int64_t id);

/* -1 is unknown. */
struct ending {
    const char *state;
    int64_t exit_code;
    int64_t signal;
    int64_t peak_memory;
    const char *note;
};
void jobs_end(int64_t id, const struct ending *ending);
void jobs_cancel_pending(int64_t id);
/* Back to pending. `has_run` counts it as a restart. */
void jobs_put_back(int64_t id, bool has_run);

/* Drops what has been over for a month. */
void jobs_forget_old(void);
