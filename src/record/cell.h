/* Everything that is known about a cell. Any process that reads its record can enter the cell or
 * tear it down. Whatever a cell has is noted there before it is made or used. */
#pragma once

#include "linux/user.h"
#include "record/parts.h"
#include "record/policies.h"

enum cell_state {
    CELL_STARTING,
    CELL_LIVE,
    CELL_STOPPING,
    CELL_DEAD, /* never stored: it is what a missing lock means */
    CELL_STUCK,
    CELL_HELD,
};

struct cell {
    char *id;
    char *generation; /* tells apart cells that have had the same id */
    char *name;       /* ID@GENERATION, from which every resource is named */
    char *title;      /* its --name */
    char *node;
    char *machine;
    char *boot;
    bool rebooted; /* since it was built */
    char *state_dir;
    struct user user;
    char *start_dir; /* the job's working directory */
    int64_t created; /* clock_calendar */
    bool persistent; /* it lives with no supervisor, until somebody ends it */
    int64_t kill_timeout;
    enum cell_state state;

    struct policies policies;
    /* What a scheduler keeps with the cell, as items (base/items.h). The core never reads them. */
    struct strings annotations;

    struct limits limits;
    struct life life;
    struct slots slots;
    struct cgroups cgroups;
    struct adoption adoption;
    struct scratch scratch;
    struct namespaces namespaces;
    struct hooks hooks;
    struct staging staging;
    struct hold hold;
    struct account account;
    struct record_file file;
};

struct cell *cell_new(void) __attribute__((returns_nonnull));
/* Closes what this process has open, and releases nothing of the cell's. */
void cell_free(struct cell **cell);
#define AUTO_CELL __attribute__((cleanup(cell_free)))

const char *cell_state_name(enum cell_state state);
/* The same, but "hung" for a live one that is. */
const char *cell_shown_state(const struct cell *cell, enum cell_state state);
/* For a forked child that has closed all but the record: forgets what only its parent had. */
void cell_disown(struct cell *cell);
/* Whether it takes no more steps. */
bool cell_is_closed(const struct cell *cell);
/* Whether it was left to be deleted in the background, and has not got stuck since. */
bool cell_is_handed_over(const struct cell *cell);
/* Whether root built it for somebody else. */
bool cell_is_for_other_user(const struct cell *cell);

/* `name` is an id, or ID@GENERATION. */
bool cell_is_called(const struct cell *cell, const char *name);

/* Whether it has asked for its scratch to be kept if things go wrong. */
bool cell_may_be_held(const struct cell *cell);
/* PIDs, times and cgroups from before a reboot name other things now. */
void cell_forget_former_boot(struct cell *cell);

/* Up to the job's end, or to now: how long it has been suspended, and how long it has run. */
int64_t cell_time_suspended(const struct cell *cell);
int64_t cell_time_run(const struct cell *cell);
