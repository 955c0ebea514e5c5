/* The plugins live in Slurm's threaded daemons, so they leave all work to `jobcell slurm`. A call
 * starts no thread, takes no lock, leaves no descriptor, and gives up after a minute of silence. */
#pragma once

#include "base/text.h"
#include "plugins/node.h"
#include "slurm/protocol.h"

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Slurm has functions with names like ours, so all else is hidden. */
#define EXPORTED __attribute__((visibility("default")))

struct call {
    const char *verb;
    uint32_t job;
    uid_t user;
    pid_t stepd;              /* 0 unless we are in one of the job's, or in its child */
    struct strings variables; /* optional: more for its environment */
    bool speaks_to_user;      /* all that it says goes to the job's output */
    bool is_optional;         /* so its failure is not worth a word */
    /* Optional: asked about once a second. If it says no, the helper is killed. */
    bool (*is_still_wanted)(uint32_t job);
    char **tmpdir; /* optional: a join sets it if there is a cell */
};

/* What the helper says goes to Slurm's log, and from a task to its user too. Each returns 0 or -1,
 * as Slurm expects. */
int helper_call(const struct call *call);
/* The same, but returns its verdict (slurm/protocol.h) for 0. `fds` may be NULL, and otherwise gets
 * the MOST_FDS that came with that, or -1. */
int helper_ask(const struct call *call, int *fds);
