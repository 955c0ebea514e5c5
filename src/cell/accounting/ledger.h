/* What each finished step of a cell has used. The record lists them. */
#pragma once

#include "cell/accounting/report.h"

struct ledger_entry {
    int64_t exit_code;
    int64_t started; /* clock_calendar */
    int64_t wall;
    struct usage usage;
    const char *command;
};

/* Past some four thousand steps, no more are listed. */
void ledger_add(struct cell *cell, const char *command, const struct report *report);
/* Takes an item of `cell->account.steps`, into which the result points. */
struct ledger_entry ledger_read(char *item);
/* The steps' CPU time and I/O together, and their largest process. */
struct usage ledger_total(const struct account *account);
/* The member "steps" of an open object. */
void ledger_json(struct json *json, const struct account *account);
