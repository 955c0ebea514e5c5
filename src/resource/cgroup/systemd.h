/* On a systemd host, cgroups may be made only beneath a delegated unit. Each cell gets a
 * transient scope, which lasts as long as one idle process in it: the anchor. */
#pragma once

#include "record/cell.h"

/* Whether systemd runs the host and has not delegated `cgroup`, which may be NULL. */
bool systemd_manages(const char *cgroup);
/* Whether the cgroup is that of a unit or a slice. */
bool systemd_is_unit(const char *cgroup);

/* Sets and notes `unit` and `anchor`. After a failure the cell has neither. */
int systemd_acquire_scope(struct cell *cell);
/* Moves the anchor to a leaf, so that the scope's version 2 cgroup can pass controllers on. */
int systemd_settle_scope(const struct cgroups *cgroups, const char *scope_cgroup);
int systemd_release_scope(struct cell *cell);

/* Asks the user's manager to move this process to a cgroup of the scope. A user cannot do that
 * alone from a login session, whose cgroup belongs to root. */
int systemd_attach_self(const struct cgroups *cgroups, const char *cgroup);
