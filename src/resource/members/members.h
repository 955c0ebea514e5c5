/* The processes of a cell, or with `leaf` of one step. They are found by the best means that the
 * cell has: its cgroups, else its PID namespace, else descent from us and a mark in their
 * environment. Only cgroups can tell the steps apart. */
#pragma once

#include "record/cell.h"

/* The variable that marks the processes for which a cell has nothing better, or NULL. */
const char *members_mark(const struct cell *cell, const char *leaf);

/* Sorted. */
int members_list(const struct cell *cell, const char *leaf, struct pids *pids);
/* Sends TERM to those listed, and wakes the stopped and the frozen so that they see it. */
void members_terminate(const struct cell *cell, const char *leaf, const struct pids *pids);
/* To all of them, or to those of one name. Does not wait. */
void members_signal(const struct cell *cell, const char *command, int number);
/* Fails with EBUSY if some are left at the deadline. */
int members_wait(const struct cell *cell, const char *leaf, int64_t deadline);
/* Kills until none is left, or fails with EBUSY at the deadline. */
int members_kill(const struct cell *cell, const char *leaf, int64_t deadline);
