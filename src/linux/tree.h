/* Deletes a tree that somebody else wrote, and may still be changing. Safe to run as root: it
 * follows no link, enters no mount and never climbs through "..". Memory, stack and descriptors
 * are bounded at any depth and width.
 *
 * What cannot go is left, the rest goes, and the error names the first such entry. What does not
 * exist is a success. */
#pragma once

#include "linux/errand.h"

#include <stdbool.h>

struct tree_options {
    progress_count *progress; /* one more for each entry removed */
    bool one_thread;
    /* Optional: asked now and then, with a folder of the tree. Yes fails the deletion with EAGAIN.
     */
    bool (*should_stop)(int folder);
};

/* With several threads. The parent of `path` must be trusted. */
int tree_delete(const char *path, progress_count *progress);
/* An entry of an open folder, or with a NULL name all of them. `folder_path` is for messages. */
int tree_delete_in(int folder, const char *folder_path, const char *name,
                   const struct tree_options *options);
