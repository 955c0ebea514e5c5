/* Command lines as Slurm's commands read them. */
#pragma once

#include "base/text.h"

#include <stdint.h>

/* `known` lists the options, as in "array,a= hold,H wrap= pty?": a long name, perhaps a letter, and
 * = if it needs a value or ? if it may have one. Adds NAME=VALUE items to `flags`. Other words go
 * to `operands`; with `first_ends`, the first of them ends the options. */
int flags_parse(const char *known, char **words, bool first_ends, struct strings *flags,
                struct strings *operands);
/* Lists them for --help. */
void flags_print(const char *known);
bool flags_has(const struct strings *flags, const char *name);
/* Parses an option's value, and leaves `value` as it is if the option was not given. */
int flags_read(const struct strings *flags, const char *name,
               int (*parse)(const char *text, int64_t *value), int64_t *value);
/* Every value of an option, split at commas. */
struct strings flags_list(const struct strings *flags, const char *name);

/* The error code of an option that cannot be read, for which sbatch, srun and salloc exit 255. */
#define BAD_USAGE EBADMSG
/* Gives a failure that code. Returns `result`. */
int flags_blame_usage(int result);

/* Slurm's units: minutes, and megabytes. */
int slurm_time_parse(const char *text, int64_t *milliseconds);
int slurm_size_parse(const char *text, int64_t *bytes);
/* A number, or a name with or without SIG. */
int signal_parse(const char *text, int64_t *number);
