/* The two wire formats of the Process Management Interface, which MPICH and its relatives speak.
 * Version 1 is a line of KEY=VALUE with spaces between. Version 2 is a length in six characters,
 * and then KEY=VALUE; with each semicolon in them doubled. */
#pragma once

#include "base/text.h"

#include <sys/types.h>

enum {
    LONGEST_PMI_MESSAGE = 64 << 10
};

/* Adds the first message's items. Returns how many bytes it has, 0 if it is not whole yet, and -1
 * if it is malformed. */
ssize_t pmi_message_parse(int version, const char *bytes, size_t length, struct strings *items);
char *pmi_message_format(int version, const struct strings *items);
