/* Keeps namespaces alive with no process in them, by mounting them on files.
 *
 * The mount namespace is pinned on the host, in STATE/NODE/.pins. That folder is a private mount,
 * as the kernel demands, for as long as it has a pin. The IPC namespace is pinned inside the
 * cell where it can be, since a pin on the host is copied into every later cell. */
#pragma once

#include "record/cell.h"

/* Like unshare, and the new mount namespace is one that can be pinned from the old. */
int pin_unshare(int flags, int host_namespace_fd);
/* In the cell's mount namespace. Returns whether it worked. */
bool pin_ipc_inside(const struct cell *cell);
char *pin_inside_path(const struct cell *cell);

/* On the host. `kind` is "mnt" or "ipc". */
int pin_make(const struct cell *cell, const char *kind, int namespace_fd);
char *pin_path(const struct cell *cell, const char *kind);
/* Whether the cell's open namespaces were found through a process, since somebody has unmounted
 * their pin. Restoring it needs the teardown lock. */
bool pin_is_lost(const struct cell *cell);
int pin_restore(const struct cell *cell);
int pin_remove_all(const struct cell *cell);
