/* Starts the supervisors of a job whose start is in the database.
 *
 * They get its run file, DATA/NODE/runs/ID, open and locked. They write their PID in it before
 * anything else, and the report at the end. So that file tells any later daemon whether the job
 * started, whether it is still watched, and how it ended. */
#pragma once

#include "job/spec.h"
#include "queue/daemon/daemon.h"

char *run_file_path(const struct daemon *daemon, int64_t id);

/* The spec as the job gets it, with its variables and the names of its files. */
int launch_read_spec(const struct daemon *daemon, int64_t id, struct spec *spec);
/* `attached` is its client's descriptors, or NULL. */
int launch(const struct daemon *daemon, const struct spec *spec, int64_t id, const int *attached);
/* Does not wait for it. */
void launch_sweep(const struct daemon *daemon);
