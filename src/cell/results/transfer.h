/* One copy between the host and a cell. It is a step of the cell, made with the rights of the
 * cell's user, and it is given up when it stalls or we are interrupted. */
#pragma once

#include "linux/rivalry.h"
#include "record/cell.h"

enum direction {
    TRANSFER_IN,
    TRANSFER_OUT,          /* during teardown, and durable */
    TRANSFER_SPILL,        /* the same, into the cell's own scratch folder */
    TRANSFER_SPILL_INSIDE, /* the same, for a volume: both paths are in the cell */
};

struct transfer {
    enum direction direction;
    const char *source;
    const char *destination;
    const struct rivalry *rivalry; /* or NULL */
    int folders_to_make;           /* on the way out: how many of the last may be missing */
};

enum {
    TRANSFER_NO_SOURCE = -2, /* on the way out: a failure, with nothing to copy */
    TRANSFER_SKIPPED = 1     /* its source may be on another node */
};

/* A source of "-" is standard input. As with cp, a destination that is a folder, or ends in a
 * slash, gets an entry named after the source. But on the way out, a tree goes into a folder
 * only if that ends in a slash, so that a second try has the same result as the first. */
int transfer(struct cell *cell, const struct transfer *wanted);
