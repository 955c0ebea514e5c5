/* Scratch that is kept on purpose, after a failed stage-out or with --keep-on-failure. */
#pragma once

#include "record/cell.h"

/* At the job's start: from now on a crash, or a power cut, keeps the scratch. */
int hold_arm(struct cell *cell);
/* --keep-on-failure has lapsed. */
void hold_disarm(struct cell *cell);

/* The job has not succeeded. */
void hold_note_failure(struct cell *cell);

/* Whether hold_decide has anything to decide. */
bool hold_is_wanted(const struct cell *cell);
/* When the job is over: sets `since` if the scratch is to be kept and the user's allowance has room
 * for it. `memory_is_lost` says that the cell's first namespaces are gone. */
int hold_decide(struct cell *cell, bool memory_is_lost);
/* Makes the cell `held`, and says how to get at its files. */
int hold_begin(struct cell *cell, bool user_is_listening);

/* What its user calls it, for `fetch` and `destroy`. */
char *hold_address(const struct cell *cell);
/* A sentence with the reason and those commands. */
char *hold_describe(const struct cell *cell);
/* Why it is held. */
const char *hold_reason(const struct cell *cell);
/* Whether its job failed before it had made a result, and has not asked to keep its files. Such
 * scratch makes way for other jobs: cell/eviction.h. */
bool hold_is_expendable(const struct cell *cell);
bool hold_has_expired(const struct hold *hold);
/* Under the teardown lock: lets the next teardown delete the scratch. */
int hold_release(struct cell *cell);
