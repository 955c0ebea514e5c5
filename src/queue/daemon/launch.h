/* Starts the supervisors of a job whose start is in the database, and gives them its run file. */
#pragma once

#include "job/spec.h"
#include "queue/daemon/daemon.h"

/* The spec as the job gets it, with its variables and the names of its files. */
int launch_read_spec(const struct daemon *daemon, int64_t id, struct spec *spec);
/* `attachment` is its client's, or -1. Returns its front's PID. */
int launch(const struct daemon *daemon, const struct spec *spec, int64_t id, int attachment);
/* These do not wait. */
int launch_step(const struct daemon *daemon, const struct strings *order,
                const struct strings *request, int attachment);
pid_t launch_disclosure(const struct daemon *daemon, const struct strings *order, int attachment);
void launch_sweep(const struct daemon *daemon);
int launch_destroy(const struct daemon *daemon, const char *name);
