/* The little that the database has beside jobs. */
#pragma once

#include "queue/model/downtime.h"
#include "queue/model/turns.h"

/* Why the queue starts no job, or NULL if it is not paused. Users know this as a drain. */
char *marks_read_pause(void);
void marks_write_pause(const char *reason);

/* One that is not over by `now`, or zeros. `name` may be NULL, and is set to NULL if there is none.
 */
struct downtime marks_read_downtime(int64_t now, char **name);
/* Zeros drop it. */
void marks_write_downtime(struct downtime downtime, const char *name);

/* The last job that there was when a user last waited for all of theirs, or 0. */
int64_t marks_read_waited(int64_t uid);
void marks_write_waited(int64_t uid, int64_t id);

/* With no reservation but a promised one. The caller frees the standings. */
struct turns marks_read_turns(void);
void marks_write_promise(const struct turns *turns);
void marks_write_standing(const struct standing *standing);
