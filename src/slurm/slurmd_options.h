/* slurmd's command line. */
#pragma once

#include "base/text.h"

#include <sys/types.h>

struct strings command_line_of(pid_t pid);
/* The value of an option such as -N NAME, also as in -DvN NAME and -NNAME; or NULL. */
const char *slurmd_option(const struct strings *words, char letter);
/* Whether the controller picks the node's name. */
bool slurmd_is_named_later(const struct strings *words);
