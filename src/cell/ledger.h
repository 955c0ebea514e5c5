/* What each finished step of a cell has used. The record lists them. */
#pragma once

#include "cell/report.h"

/* What was not measured is -1. */
struct ledger_entry {
    int64_t exit_code;
    int64_t wall;
    int64_t cpu_us;
    int64_t peak_memory;
    const char *command;
};

/* Past some twenty thousand steps, no more are listed. */
void ledger_add(struct cell *cell, const char *command, const struct report *report);
/* Takes an item of `cell->steps`, into which the result points. */
struct ledger_entry ledger_read(char *item);
