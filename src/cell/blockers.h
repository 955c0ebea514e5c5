/* Names what keeps a cell from going. It only looks: a process outside the cell is never killed. */
#pragma once

#include "record/cell.h"

struct blocker {
    pid_t pid; /* 0 for a mount, which belongs to no process */
    char command[64];
    const char *reason;
    char path[256];
};

/* The first few are enough to act on. */
struct blockers {
    struct blocker items[32];
    size_t count;
};

void blockers_find(const struct cell *cell, struct blockers *blockers);
/* The same for a job's folder that is no cell's, given the processes that are left of that job. */
void blockers_find_in_folder(const char *folder, const struct pids *members,
                             struct blockers *blockers);
/* "tail (pid 812): open file /x", and so on for each. */
char *blocker_describe(const struct blocker *blocker);
/* Adds the cell's blockers to the current error. */
void blockers_blame(const struct cell *cell);
