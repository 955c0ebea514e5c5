/* The group that a job runs with. */
#pragma once

#include "base/text.h"

#include <stdint.h>

struct owner_group {
    int64_t gid;
    char name[256]; /* the number, for a group that has no name */
};

/* That which it was submitted with, or else its user's own. Valid until the next call. */
const struct owner_group *owner_group(const struct strings *job);
