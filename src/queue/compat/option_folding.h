/* Options that are other ways to say something, such as --tres-per-task=cpu=2 for -c 2. */
#pragma once

#include "base/text.h"

/* Adds the items that an option stands for: for most, just itself. */
int option_fold(const char *name, const char *value, struct strings *flags);
/* Takes out every item of an option. */
void option_drop(const char *name, struct strings *flags);
