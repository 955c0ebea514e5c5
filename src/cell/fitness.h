/* Whether this node could start a job. None of these hangs with a disk. */
#pragma once

#include "cell/request.h"

/* Fails if the base or the state folder is full, read-only, missing, hung or not mounted. */
int fitness_check_for_job(const struct config *config);
/* The same for the data folder too, a hook that is gone, and a broken config. It changes nothing.
 */
int fitness_check(const struct config *config);

/* Builds a cell in which nothing runs, shows it to `inspect` (which may be NULL), and tears it
 * down. */
int fitness_try(const struct request *request, const struct config *config,
                int (*inspect)(const struct cell *cell, void *context), void *context);
/* The same for a cell like any job's, but without the administrator's hooks. */
int fitness_try_bare(const struct config *config);

enum fitness {
    FIT,
    UNFIT,
    UNPROVEN, /* the checks pass, but a trial cell cannot be built */
};

/* A hook may need a real job, so hooks are tried only where one of them has failed. */
enum suspicion {
    SUSPECTS_NOTHING,
    SUSPECTS_CELLS,
    SUSPECTS_HOOKS,
};

/* Makes room if need be, checks, and posts the result in the bulletin. A node that was at fault, or
 * is suspected, must build a trial cell too. Unless it is fit, the error says why. */
enum fitness fitness_review(const struct config *config, enum suspicion suspicion);
