/* Most joins only need a yes from the helper, and starting it costs more than all else that they
 * do. So the helper leaves its verdict at the end of the cell's record, for the plugins to read.
 *
 * Whatever could change the verdict is noted in the record too. So a shortcut holds only while it
 * is the last note, and only if it lies at the offset up to which its writer had read. Otherwise
 * the plugin asks the helper, which may leave a new one. It goes with the record, and needs no
 * cleanup. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The verdict on `join`. On `stepd` it is to stay outside. */
struct shortcut {
    bool is_for_tasks; /* nothing is left to do for them, so it is the verdict on `task` too */
    bool has_options;  /* so it is the verdict too for a call that brings them */
    bool is_confined;  /* as MESSAGE_DONE_CONFINED */
    char *mounts;      /* the pin of the mount namespace */
    char *ipc;         /* that of the IPC namespace, as seen from inside; or NULL */
    char *tmpdir;
};

/* The note for a record of `offset` bytes, or NULL if a path does not fit in one. */
char *shortcut_format(const struct shortcut *shortcut, const char *job, int64_t offset);
/* `tail` is the end of a record, from `offset` on. Returns whether a shortcut holds. */
bool shortcut_parse(const char *tail, const char *job, int64_t offset, struct shortcut *shortcut);
/* The same for an open record. */
bool shortcut_read(int record, const char *job, struct shortcut *shortcut);
/* The same for a job on this machine. It trusts whom the helper trusts, and takes no lock. */
bool shortcut_find(const char *node, const char *job, struct shortcut *shortcut);

void shortcut_free(struct shortcut *shortcut);
#define AUTO_SHORTCUT __attribute__((cleanup(shortcut_free)))
