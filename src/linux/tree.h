/* Deletes a tree that somebody else wrote, and may still be changing. Safe to run as root: it
 * follows no link, enters no mount and never climbs through "..". Memory, stack and descriptors
 * are bounded at any depth and width. */
#pragma once

#include "linux/errand.h"

/* Deletes `path`, whose parent must be trusted. What cannot go is left, the rest goes, and the
 * error names the first such entry. A path that does not exist is a success. Adds one to
 * `progress` for each entry removed. */
int tree_delete(const char *path, progress_count *progress);

/* The same, for an entry of an open folder. `folder_path` is for messages. */
int tree_delete_in(int folder, const char *folder_path, const char *name, progress_count *progress);
