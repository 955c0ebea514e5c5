/* What the listing commands share in reading their options. */
#pragma once

#include "queue/compat/views/format.h"

/* Another way to give an option. */
struct stand_in {
    const char *option;
    const char *alias;    /* or NULL */
    const char *variable; /* counts if the option is not given; or NULL */
};

/* flags_parse, and then the stand-ins, up to an empty one, become the options that they stand for.
 */
int inputs_read(const char *known, const struct stand_in *stand_ins, char **words,
                struct strings *flags, struct strings *operands);

/* The format of squeue or sinfo, from --format or --Format, or else `usual`, which has letters. */
int inputs_read_format(const struct strings *flags, const char *usual, struct format *format);
/* Answers --helpformat or --helpFormat, and returns whether one was given. */
bool inputs_print_help(const struct strings *flags, enum view view);

/* Calls `print` once, or with --iterate until it fails. With that option or --long, the time of day
 * comes before each listing, and with --clusters the cluster's name. */
int inputs_repeat(const struct strings *flags, int (*print)(void *context), void *context);
