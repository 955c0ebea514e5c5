/* Mounts, with errors that say what was tried. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* nosuid and nodev. `source` is only a name to show, and a `size` of 0 is the kernel's default. */
int mount_tmpfs(const char *source, const char *target, unsigned mode, int64_t size);
/* The same, with more of tmpfs's options, or NULL. `size` overrides one among them. */
int mount_tmpfs_with(const char *source, const char *target, unsigned mode, int64_t size,
                     const char *more);
/* Binds what `source_fd` refers to, with the mounts beneath it. */
int mount_bind(int source_fd, const char *target);
/* The number of a mount namespace that is never reused, or 0 before Linux 6.11. */
int64_t mount_namespace_id(int namespace_fd);
/* 1 if that namespace is still there, 0 if not, and -1 if the kernel does not say. */
int mount_namespace_exists(int64_t id);

/* Makes a mount nosuid and nodev, and sets `more` flags. */
int mount_disarm(const char *target, unsigned long more);

/* Whether an absolute path seems to be on a server. It goes by the mount table and by local
 * links, so that no server can hang it. */
bool mount_seems_remote(const char *path);
bool mount_is_nfs(const char *path);
bool mount_is_tmpfs(const char *path);
