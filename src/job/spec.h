/* A job for the queue, as its user describes it, as the database keeps it, and as the daemon hands
 * it to `jobcell queued`. Unknown keys are skipped, and a missing one is zero. */
#pragma once

#include "cell/request.h"

enum {
    LARGEST_SPEC = 4 << 20,
    /* For a job's files: its time limit does not run yet, and a FIFO may never open. */
    OPENING_SECONDS = 30,
    /* What `jobcell queued` is given beside the spec, which is its standard input. */
    RUN_FILE_FD = 3,
    FIRST_ATTACHED_FD = 4,
};

/* A submission that has its working directory under this key is only checked. A daemon that knows
 * no trials misses the directory, and so refuses the job instead of running it. */
#define TRIAL_KEY "trial_dir"

struct spec {
    struct request request;
    /* In a submission, --user as it was typed. Once the job is admitted, always its uid. */
    char *user;
    /* The same for --gid: once admitted, a gid that the daemon has checked, or NULL. */
    char *group;
    struct strings argv; /* with a script, its arguments */
    char *script;
    char *work_dir;
    int64_t umask;
    struct strings rlimits;  /* see linux/rlimits.h */
    bool insists_on_rlimits; /* and so is told of one that it cannot have */
    bool keeps_tmpdir;       /* the TMPDIR of its environment, instead of the cell's */
    char *input;             /* patterns, until the job starts */
    char *output;
    char *error;
    bool append;
    bool attached;     /* it has its client's three descriptors instead */
    bool has_terminal; /* those are one, which is to be its controlling terminal */
    bool fenced;       /* set by the daemon: the cell claims the GPUs, and can open no other */
    char *gpu_numbers; /* or else: its GPUs, as their maker numbers them; NULL if there are none
                          here */
    int64_t gpu_maker;
    char *label; /* set by the daemon for an array's task, such as 12_3 */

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
    bool all_memory;
    bool wants_no_time_limit; /* and not the default */
    bool keeps_others_out;
    bool is_preemptible;
    char *gpu_type;
    char *constraint; /* see queue/model/features.h */
    bool speaks_slurm;
    int64_t warning_signal;
    int64_t warning_lead;
    bool warns_script; /* and not its steps */
};

void spec_write(const struct spec *spec, struct strings *items);
/* Free the result even after a failure. */
int spec_read(const struct strings *items, struct spec *spec);
/* Items as the daemon hands them to a supervisor: in a file of their own, and back. */
int spec_pass_items(const struct strings *items);
int spec_receive_items(int fd, struct strings *items);
void spec_free(struct spec *spec);
#define AUTO_SPEC __attribute__((cleanup(spec_free)))
