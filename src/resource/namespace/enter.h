/* Opens and enters the namespaces of a cell. */
#pragma once

#include "record/cell.h"

/* Finds them, whoever built them, and keeps them open. Fails with ESRCH if they are
 * gone. */
int namespace_open(struct cell *cell);
/* Opens those of a process, such as /proc/self. */
int namespace_open_from(struct namespaces *namespaces, const char *process);
void namespace_close(struct namespaces *namespaces);

/* A step enters in two moves, since joining a PID namespace takes a fork in between, and cgroups
 * are best joined while the host's mounts are in sight. */
int namespace_enter_user_and_pid(const struct namespaces *namespaces);
int namespace_enter_mount_and_ipc(struct cell *cell);

/* Opens the IPC namespace too, if that is pinned inside. It may leave us in the cell's mounts. */
int namespace_open_ipc(struct cell *cell);

/* One namespace ("mnt", "ipc", ...) of a process, and the number of an open one. */
int namespace_open_one(const char *process, const char *kind);
int64_t namespace_inode(int fd);
