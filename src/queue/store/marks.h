/* The little that the database has beside jobs. */
#pragma once

#include <stdint.h>

/* Why the queue starts no job, or NULL if it is not paused. Users know this as a drain. */
char *marks_read_pause(void);
void marks_write_pause(const char *reason);

/* The last job that there was when a user last waited for all of theirs, or 0. */
int64_t marks_read_waited(int64_t uid);
void marks_write_waited(int64_t uid, int64_t id);
