/* File names with sbatch's % letters in them. */
#pragma once

#include "base/text.h"

/* What the letters stand for. A letter whose value is NULL stays as it was typed. */
struct pattern_values {
    const char *job;        /* %j and %J */
    const char *array_job;  /* %A */
    const char *array_task; /* %a */
    const char *task;       /* %t */
    const char *step;       /* %s */
    const char *node_index; /* %n */
    const char *node;       /* %N */
    const char *user;       /* %u */
    const char *name;       /* %x */
};

/* NULL gives NULL. */
char *pattern_fill(const char *pattern, const struct pattern_values *values);
/* The same with the values that a job's SLURM_* variables have. `variables` are items. */
char *pattern_expand(const char *pattern, const struct strings *variables);
