/* A cell's mount and IPC namespaces, and where it needs them its user and PID namespaces.
 *
 * Root with cgroups makes them in place and keeps them open. Otherwise a holder process makes
 * them and stays in them. Where neither is allowed the cell has none: `local.fallback` says why. */
#pragma once

#include "record/cell.h"

/* Finds the namespaces of a cell that another process built, and opens them. */
int namespace_open(struct cell *cell);

/* A step enters in two moves, since joining a PID namespace takes a fork in between, and cgroups
 * are best joined while the host's mounts are in sight. */
int namespace_enter_user_and_pid(const struct cell *cell);
int namespace_enter_mount_and_ipc(const struct cell *cell);

/* Where the job's temporary files go, as the job sees it. */
char *namespace_tmpdir(const struct cell *cell);
