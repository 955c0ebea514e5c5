/* A job for the queue, as its user describes it, as the database keeps it, and as the daemon hands
 * it to `jobcell queued`. Unknown keys are skipped, and a missing one is zero. */
#pragma once

#include "cell/request.h"

enum {
    LARGEST_SPEC = 4 << 20,
    /* What `jobcell queued` is given beside the spec, which is its standard input. */
    RUN_FILE_FD = 3,
    FIRST_ATTACHED_FD = 4,
};

struct spec {
    struct request request;
    /* In a submission, --user as it was typed. Once the job is admitted, always its uid. */
    char *user;
    struct strings argv; /* with a script, its arguments */
    char *script;
    char *work_dir;
    int64_t umask;
    char *input; /* patterns, until the job starts */
    char *output;
    char *error;
    bool append;
    bool attached; /* it has its client's three descriptors instead */
    bool fenced;   /* set by the daemon: the cell claims the GPUs, and can open no other */

    char *name;

    /* For the daemon alone. */
    char *token; /* lets a client that had no answer submit again */
    char *partition;
    char *account;
    char *comment;
    char *array;
    char *dependency;
    int64_t begin;         /* clock_calendar before which it does not start, or 0 */
    struct strings labels; /* items that are only shown, such as its command line */
    bool cancel_if_doomed;
    bool hold;
    bool requeue;
    bool whole_node;
    bool speaks_slurm;
    int64_t warning_signal;
    int64_t warning_lead;
    bool warns_script; /* and not its steps */
};

void spec_write(const struct spec *spec, struct strings *items);
/* Free the result even after a failure. */
int spec_read(const struct strings *items, struct spec *spec);
void spec_free(struct spec *spec);
#define AUTO_SPEC __attribute__((cleanup(spec_free)))
