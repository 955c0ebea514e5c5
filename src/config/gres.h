/* ScratchGres=NAME[:UNIT]: the generic resource in which a scheduler counts out scratch. */
#pragma once

#include <stdint.h>

struct gres {
    char name[65];
    int64_t unit; /* bytes */
};

int gres_parse(const char *text, struct gres *gres);
/* How many bytes a job's list, such as gres/gpu:2,gres/scratch:fast:100G, asks for; or 0. */
int64_t gres_bytes_in(const struct gres *gres, const char *list);
