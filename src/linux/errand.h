/* Work that may block for ever, such as anything on a hung file system, done in a child so that
 * the caller can give up on it. The child has none of the caller's descriptors, and dies with it.
 */
#pragma once

#include <stdint.h>

#include "linux/process.h"

/* The work counts this up. It is given up when the count stands still for too long. */
typedef _Atomic uint64_t progress_count;

struct errand {
    const char *what; /* "deleting /x", for messages */
    int (*work)(const void *context, progress_count *progress);
    const void *context;
    int64_t patience;
    bool shows_progress;           /* on a terminal, as a count of files */
    struct process_ref *straggler; /* optional: set to the child if it is given up */
    int64_t *tally;                /* optional: its progress is added to this */
};

/* Returns the work's result and error, or fails with ETIMEDOUT. */
int errand_run(const struct errand *errand);
