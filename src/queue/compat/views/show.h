/* `scontrol show`. */
#pragma once

#include "base/text.h"

/* `name` may be NULL. Returns the exit status, or -1 and an error. */
int show(const char *subject, const char *name, const struct strings *flags);

/* Whether scontrol takes a typed word for `word`: in any case, and cut to no less than `least`. */
bool is_short_for(const char *typed, const char *word, size_t least);
