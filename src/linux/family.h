/* Who descends from whom, as one look at /proc shows it. */
#pragma once

#include "linux/process.h"

struct family_member {
    pid_t pid;
    struct process_status status;
};

struct family_tree {
    struct family_member *members; /* sorted by parent */
    size_t count;
};

int family_tree_read(struct family_tree *tree);
void family_tree_free(struct family_tree *tree);
#define AUTO_FAMILY_TREE __attribute__((cleanup(family_tree_free)))

/* Visits the live descendants of `top`, parents first, in a time that grows with their number. */
typedef void family_visitor(const struct family_member *member, void *context);
void family_tree_walk(const struct family_tree *tree, pid_t top, family_visitor *visit,
                      void *context);

/* Signals all our descendants. */
void family_signal_own(int number);
