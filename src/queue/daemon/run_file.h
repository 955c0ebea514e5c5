/* A running job's file, DATA/NODE/runs/ID.
 *
 * Its supervisors get it open and locked. They write their PID in it before anything else, and the
 * report at the end. So it tells any later daemon whether the job started, whether it is still
 * watched, and how it ended. */
#pragma once

#include "linux/process.h"
#include "queue/daemon/daemon.h"

char *run_file_path(const struct daemon *daemon, int64_t id);
/* Also true if that cannot be found out. */
bool run_file_is_locked(const struct daemon *daemon, int64_t id);
/* "" if there is none, and NULL if it cannot be read. */
char *run_file_read(const struct daemon *daemon, int64_t id);
/* When it was last written to, as a clock_calendar that is not in the future. */
int64_t run_file_time(const struct daemon *daemon, int64_t id);
struct process_ref run_file_front(const struct daemon *daemon, int64_t id);
