/* Who descends from whom, as one look at /proc shows it. */
#pragma once

#include "linux/process.h"

struct family_tree {
    struct pids pids; /* sorted */
    struct process_status *statuses;
};

int family_tree_read(struct family_tree *tree);
void family_tree_free(struct family_tree *tree);
#define AUTO_FAMILY_TREE __attribute__((cleanup(family_tree_free)))

/* Whether the process at this place in the tree lives, and descends from `ancestor`. */
bool family_tree_descends(const struct family_tree *tree, size_t place, pid_t ancestor);

/* Signals all our descendants, and returns how many there were. */
size_t family_signal_own(int number);
