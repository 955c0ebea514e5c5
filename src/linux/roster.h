/* Signals processes that are known from a list, such as a cgroup's, and never a stranger that has
 * since been given one of their PIDs. */
#pragma once

#include "linux/process.h"

struct roster {
    int (*list)(const void *context, struct pids *pids);
    const void *context;
};

/* To those of `pids` that are still on the roster. TERM is followed by CONT, so that it is seen. */
void roster_signal(const struct roster *roster, const struct pids *pids, int number);
