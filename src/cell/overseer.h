/* A scheduler whose jobs outlive every process of ours has to be asked when they are over, and
 * told when one cannot be cleaned up. It does that through an overseer, which a cell names in its
 * policies. Any sweep may meet such a cell, so the program lists its overseers when it starts. */
#pragma once

#include "config/config.h"
#include "record/cell.h"

/* A look at the live cells, for a sweep or a check. */
struct watch {
    bool acts; /* closes those whose job is over, and mends what the cell allows to be mended */
    /* For each problem that remains, with a sentence about it. */
    void (*report)(const char *id, const char *problem, void *context);
    void *context;
};

struct overseer {
    const char *name;
    /* For fnmatch: the cgroups of its jobs. A cell that starts in one stays beneath it. */
    const char *job_cgroups;
    void (*watch)(const struct config *config, const struct watch *watch);
    /* Before a live cell is destroyed by hand. A failure leaves it as it is. */
    int (*on_destroy)(struct cell *cell);
    /* After each try that leaves a cell stuck. Logs its own failure. */
    void (*on_stuck)(struct cell *cell);
    /* When all of a cell has been released. A failure leaves it stuck. */
    int (*on_clean)(struct cell *cell);
    /* In a teardown whose stage-out has failed, once it is known whether the files are kept. */
    void (*on_undelivered)(struct cell *cell);
    /* For a held cell, if a sweep has time left. */
    void (*on_held)(struct cell *cell);
};

/* The table ends with NULL, and must last. */
void overseers_register(const struct overseer *const *table);

struct strings overseers_job_cgroups(void);
void overseers_watch(const struct config *config, const struct watch *watch);

/* These do nothing for a cell that has no overseer. */
int overseer_tell_destroy(struct cell *cell);
void overseer_tell_stuck(struct cell *cell);
int overseer_tell_clean(struct cell *cell);
void overseer_tell_undelivered(struct cell *cell);
void overseer_tell_held(struct cell *cell);
