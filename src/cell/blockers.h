/* Names what keeps a cell from going. It only looks: a process outside the cell is never killed. */
#pragma once

#include "record/cell.h"

struct holder {
    pid_t pid; /* 0 for a mount, which belongs to no process */
    char command[64];
    const char *reason;
    char path[256];
};

/* The first few are enough to act on. */
struct holders {
    struct holder items[32];
    size_t count;
};

void holders_find(const struct cell *cell, struct holders *holders);
/* "tail (pid 812): open file /x", and so on for each. */
char *holder_describe(const struct holder *holder);
/* Adds the cell's holders to the current error. */
void holders_blame(const struct cell *cell);
