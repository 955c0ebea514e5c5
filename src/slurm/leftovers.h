/* What Slurm itself has left on this node, with or without jobcell. */
#pragma once

#include "config/config.h"

/* In the order in which they can be removed. */
enum leftover_kind {
    LEFTOVER_STEPD,
    LEFTOVER_PROCESS,
    LEFTOVER_CGROUP,
    LEFTOVER_MOUNT,
    LEFTOVER_FOLDER,
    LEFTOVER_BROADCAST,
    LEFTOVER_IPC,
    LEFTOVER_KINDS,
};

extern const char *const leftover_names[LEFTOVER_KINDS];

struct leftover {
    enum leftover_kind kind;
    const char *job; /* NULL if it cannot be told */
    const char *what;
    int64_t bytes; /* -1 for what has no size */
    struct strings blockers;
    bool over; /* the controller says so */
    bool fixed;
    const char *failure; /* of the fix, or NULL */
};

/* Changes nothing unless `fix`, and then only for jobs that are over. Adds a sentence to `unseen`
 * for each thing that it cannot look at. */
void leftovers_visit(const struct config *config, bool fix, struct strings *unseen,
                     void (*visit)(const struct leftover *leftover, void *context), void *context);
