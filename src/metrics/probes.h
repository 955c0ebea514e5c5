/* The figures that no cgroup has. Each probe is slow or may hang, so it runs as a worker. It fills
 * in what it finds, and keeps nothing open of a cell that has mounts or a quota to give back. */
#pragma once

#include "record/cell.h"
#include "record/usage.h"

/* probe_processes.c: how many there are, their I/O, and their CPU time and memory. */
void probe_processes(const struct cell *cell, struct usage *usage);
/* probe_scratch.c: for a cell that has ended, what is still to be deleted. */
void probe_scratch(const struct cell *cell, struct usage *usage);
/* probe_gpus.c */
void probe_gpus(const struct cell *cell, struct usage *usage);
/* Lets go of the driver: while anybody has it open, no GPU can be reset. */
void probe_gpus_rest(void);
