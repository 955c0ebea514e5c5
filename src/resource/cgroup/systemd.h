/* On a systemd host, cgroups may be made only beneath a delegated unit. Ours are transient
 * scopes, each of which lasts as long as one idle process in it: the anchor. A cell has a scope of
 * its own, or shares one (shared_scope.h). */
#pragma once

#include "record/cell.h"

#define ANCHOR_LEAF "anchor"
/* An anchor prints this line, and closes its output. */
#define ANCHOR_READY "ready"

/* Whether systemd runs the host and has not delegated `cgroup`, which may be NULL. */
bool systemd_manages(const char *cgroup);
/* Whether the cgroup is that of a unit or a slice. */
bool systemd_is_unit(const char *cgroup);

struct scope {
    const char *unit;
    const char *description;
    const char *words[3]; /* more options of systemd-run, and the anchor's command */
    struct cell *cell;    /* in whose record the anchor notes itself, or NULL */
};
/* Returns when the anchor is ready. */
int systemd_start_scope(const struct scope *scope);

/* Sets and notes `unit` and `anchor`. After a failure the cell has neither. */
int systemd_acquire_scope(struct cell *cell);
/* Moves the anchor to a leaf, so that the scope's version 2 cgroup can pass controllers on. */
int systemd_settle_scope(const struct cgroups *cgroups, const char *scope_cgroup);
int systemd_release_scope(struct cell *cell);

/* Asks the user's manager to move this process to a cgroup of the scope. A user cannot do that
 * alone from a login session, whose cgroup belongs to root. */
int systemd_attach_self(const struct cgroups *cgroups, const char *cgroup);
