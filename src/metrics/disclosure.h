/* The cells of the machine's queue are root's. Their users get what is known of them through its
 * daemon, which has `jobcell disclose` write that into a pipe of theirs.
 *
 * It writes items. Those of one cell end with its `record`, and the last of all is `end`, which has
 * the complaint if there is one. */
#pragma once

#include "config/config.h"
#include "record/cell.h"
#include "record/usage.h"

#define DISCLOSE_LIVE "live"       /* with rates over `interval` */
#define DISCLOSE_HISTORY "history" /* the `most` newest, or with 0 all */
#define DISCLOSE_CELL "cell"       /* one, with its samples */

struct inquiry {
    const char *subject;
    const char *cell;
    int64_t most;
    int64_t interval;
};

struct disclosed {
    struct cell *cell;
    char *state; /* NULL if it is gone */
    struct usage usage;
    struct usage rates;
    char *samples; /* as in their file, or NULL */
};

struct disclosure {
    struct disclosed *items;
    size_t count;
};

/* Whether there is such a queue. If not, nothing is disclosed. */
bool disclosure_is_possible(const struct config *config);
int disclosure_ask(const struct config *config, const struct inquiry *inquiry,
                   struct disclosure *disclosure);
void disclosure_free(struct disclosure *disclosure);
#define AUTO_DISCLOSURE __attribute__((cleanup(disclosure_free)))

/* For `jobcell disclose`, to standard output. */
void disclosure_write(const struct disclosed *one);
void disclosure_end(const char *complaint);
