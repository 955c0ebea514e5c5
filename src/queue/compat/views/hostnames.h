/* Lists of nodes, such as gpu[01-03],login, for `scontrol show hostnames` and `hostlist`. */
#pragma once

#include "base/text.h"

enum {
    MOST_HOSTNAMES = 65536,
    LONGEST_HOSTNAME = 255,
};

/* Adds each name in the list. Spaces and line ends divide it as commas do. */
int hostnames_expand(const char *list, struct strings *names);
/* The list for these names, in their order. */
char *hostnames_compress(const struct strings *names);
