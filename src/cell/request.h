/* Turns what a caller asks for into a cell that is ready to be recorded. Whatever can be refused
 * without making anything is refused here. */
#pragma once

#include "config/config.h"
#include "record/cell.h"

/* NULL, an empty list and a negative number leave the choice to the config. */
struct request {
    char *id;
    char *title;
    const struct user *user; /* NULL for ourselves */
    struct limits limits;
    int64_t gpus;
    bool bind;
    char *cores;       /* if the scheduler has chosen them */
    char *chosen_gpus; /* the same: paths, with commas */
    bool summary;
    int64_t sample_interval;
    int64_t grace;
    char *backend;
    struct strings dirs;
    struct strings pass_through;
    char *prolog;
    char *epilog;
    struct strings stage_ins;
    struct strings stage_outs;
    struct strings environment; /* the job's, if that is not ours */
    bool keep_on_failure;
    bool background_delete;
    bool measured;
    bool persistent;
    bool trial;           /* nothing will run in it */
    bool is_from_session; /* our environment and descriptors are those of the person who asks */
    bool skips_hooks;
    bool can_wait; /* its scheduler tries again after a fault of the node's: cell/fault.h */

    /* A scheduler's. The cell gets copies. */
    struct policies policies;
    struct strings annotations;
    const char *start_dir;         /* for a cell that stages in late: the job's, if it is known */
    struct strings pattern_values; /* for the staging paths: base/pattern.h */
    int64_t submitted;             /* clock_calendar, if that was earlier */
    bool has_other_tasks;
    bool destinations_are_settled; /* a result goes into a folder only if that ends in a slash */
    const char *run_id;            /* what %S stands for in a private folder's path */
    const char *script;            /* a file for the job: see view_script_path */
    /* Optional: a supervisor calls it when the job is cut short. It must not block. */
    void (*announce_ending)(const struct cell *cell, enum cell_ending ending);
};
#define REQUEST_DEFAULTS                                                                           \
    {                                                                                              \
        .gpus = -1, .grace = -1                                                                    \
    }

/* Refuses what no node could give. */
int request_check(const struct request *request);
/* A cell that has its name and its folders, and asks for nothing. */
int request_identify(const char *id, const struct config *config, struct cell *cell);
int request_resolve(const struct request *request, const struct config *config, struct cell **cell);
