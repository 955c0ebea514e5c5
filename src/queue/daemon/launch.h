/* Starts the supervisors of a job whose start is in the database, and gives them its run file. */
#pragma once

#include "job/spec.h"
#include "queue/daemon/daemon.h"

/* The spec as the job gets it, with its variables and the names of its files. */
int launch_read_spec(const struct daemon *daemon, int64_t id, struct spec *spec);
/* `attached` is its client's descriptors, or NULL. */
int launch(const struct daemon *daemon, const struct spec *spec, int64_t id, const int *attached);
/* These do not wait. */
void launch_sweep(const struct daemon *daemon);
int launch_destroy(const struct daemon *daemon, const char *name);
