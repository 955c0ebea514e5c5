/* A way of providing scratch space. Each is one file, and one row in scratch.c. */
#pragma once

#include "record/cell.h"

struct backend {
    const char *name;
    bool enforces_size;
    /* Optional: mounts a volume on `path`. It runs in the cell's mount namespace only, since a
     * mount on the host would be copied into every later cell and stay busy. */
    int (*mount)(const struct cell *cell, const char *path);
};

extern const struct backend dir_backend;
extern const struct backend tmpfs_backend;
