/* Every option of Slurm 24.11's sbatch, srun and salloc, and what becomes of it here. */
#pragma once

#include "queue/compat/job_options.h"

enum option_effect {
    HONOURED,
    LABEL, /* it is taken, and has no effect here */
    REFUSED,
};

struct job_option {
    const char *name;
    char letter;
    const char *value; /* for --help; NULL if it takes none, and in brackets if it may have one */
    unsigned submitters;
    enum option_effect effect;
    /* Its input variables, of which the last that is set counts. SBATCH_ is sbatch's prefix and
     * SALLOC_ is salloc's; srun has the others. A * stands for the three, and every command reads
     * a name that follows a +. */
    const char *variables;
    const char *note;     /* if it is refused, what to do instead */
    const char *alias_of; /* the option that it is another name for */
};

/* It ends with a row that has no name. */
extern const struct job_option option_table[];

#define EACH_OPTION(row, submitter)                                                                \
    for (const struct job_option *(row) = option_table; (row)->name; (row)++)                      \
        if ((row)->submitters & (submitter))

bool option_value_is_optional(const struct job_option *option);
/* The names of its input variables for one command. */
struct strings option_variables(const struct job_option *option, enum submitter submitter);
