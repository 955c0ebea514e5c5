/* Copies files and trees, with their modes, times, links and holes. It writes through no link
 * inside the destination, but runs with the rights of whoever owns that all the same. */
#pragma once

#include "base/text.h"
#include "linux/errand.h"
#include "linux/rivalry.h"

#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

/* May be in shared memory. */
struct copy_state {
    progress_count steps;
    _Atomic int64_t bytes;
    _Atomic int64_t left_out; /* by a lenient copy */
    _Atomic bool cancelled;   /* set it, and interrupt the copy with a signal */
    int64_t renamed;          /* for the sake of a rival */
    char first_renamed[256];  /* its new path, from the top */
};

struct copy {
    int source;                    /* an open folder, file or stream */
    const char *source_path;       /* for messages */
    int folder;                    /* where the copy goes */
    const char *name;              /* an existing folder of that name is added to */
    bool follows_name;             /* if it is a link to a folder */
    const struct strings *omitted; /* paths from the source's top, or NULL */
    const struct rivalry *rivalry; /* or NULL */
    const char *temporary; /* a name in the destination's folders that is ours, with any suffix */
    bool durable;          /* on disk before it has its name */
    bool lenient;          /* leaves out other file systems, and what is unreadable or too deep */
    mode_t withheld;       /* bits of its mode that the copy's top does not get */
    int threads;           /* at most; 0 for as many as are of use */
    struct copy_state *state;
};

/* Nothing takes its name before it is whole, and a failure leaves no partial file. A new tree
 * appears all at once, unless another copy is first with that name. */
int copy_run(const struct copy *copy);

/* Removes what a copy that was killed has left in a folder. */
int copy_tidy(int folder, const char *temporary, struct copy_state *state);

/* copy_data.c: the contents of one file. `threads` is as in `struct copy`. Sets only errno.
 * After ESPIPE, a second try with a new file writes in order. */
int copy_data(int from, int to, const struct stat *source, int threads, struct copy_state *state);
