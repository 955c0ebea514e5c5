/* The options of sbatch, srun and salloc, read by the table in option_table.c. */
#pragma once

#include "base/text.h"

enum submitter {
    SBATCH = 1,
    SRUN = 2,
    SALLOC = 4
};

#define NO_HETEROGENEOUS_JOBS                                                                      \
    "cannot honour a heterogeneous job; submit each part as a job of its own"

/* Reads the input variables, and then the command line, whose first operand ends its options.
 * `flags` gets NAME=VALUE items, of which the last counts; it may hold a script's options already.
 * An option that is refused fails, as do two that exclude each other.
 *
 * One thing has one name. Aliases are folded, --no-requeue becomes requeue=no, --tres-per-task
 * becomes cpus-per-task and gpus-per-task, --tres-bind becomes gpu-bind, --extra-node-info becomes
 * its three counts, and --whole takes `exact` away. Three items are no options: `kind` (batch,
 * srun or salloc), `submit-line`, and `command`, the first operand. */
int job_options_read(enum submitter submitter, char **words, struct strings *flags,
                     struct strings *operands);
/* The same for these words alone, with no variables and no look at how the options go together. */
int job_options_parse(enum submitter submitter, char **words, struct strings *flags,
                      struct strings *operands);
/* Whether an option was given, and not by an input variable. */
bool job_options_typed(const struct strings *flags, const char *name);

/* For --verbose: lists the options that have a value. */
void job_options_tell(enum submitter submitter, const struct strings *flags);
/* For --help. */
void job_options_print(enum submitter submitter);
