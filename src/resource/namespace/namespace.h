/* A cell's mount and IPC namespaces, and where it needs them its user and PID namespaces.
 *
 * Root with cgroups makes them in place, and keeps them open or pins them. Otherwise a holder
 * process makes them and stays in them. Where neither is allowed the cell has none:
 * `fallback` says why. */
#pragma once

#include "resource/resource.h"

extern const struct resource namespace_resource;

/* Makes new ones over the same scratch, for a cell that has lost its pin or its holder. Needs the
 * teardown lock. */
int namespace_rebuild(struct cell *cell);

/* A file by which others can enter the mount namespace of a pinned cell, or NULL. */
char *namespace_path(const struct cell *cell);
bool namespace_has_process(const struct cell *cell, pid_t pid);

/* Where the job's temporary files go, as the job sees it. */
char *namespace_tmpdir(const struct cell *cell);
