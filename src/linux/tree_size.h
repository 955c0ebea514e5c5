/* How much a tree holds. It follows no link, and stays on one file system. */
#pragma once

#include "linux/errand.h"

struct tree_size {
    int64_t bytes;     /* the lengths of its files */
    int64_t allocated; /* on the disk */
};

/* Adds to `size`. Changes the working directory on the way, so call it in a child. What cannot be
 * read counts as nothing, and makes this fail. */
int tree_measure(const char *path, struct tree_size *size, progress_count *progress);
