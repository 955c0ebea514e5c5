/* Which cgroup a process is in, in each hierarchy that is mounted here. */
#pragma once

#include "record/cell.h"

struct layout {
    char *mounts[HIERARCHY_COUNT];  /* NULL where the host has no such hierarchy */
    char *cgroups[HIERARCHY_COUNT]; /* full paths */
};

/* The controller's name; "" for the unified hierarchy. */
extern const char *const hierarchy_names[HIERARCHY_COUNT];

/* `process` is a folder such as /proc/self. */
int layout_read(const char *process, struct layout *layout);
void layout_free(struct layout *layout);
