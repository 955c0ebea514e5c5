/* Scratch that is kept on purpose, after a failed stage-out or with --keep-on-failure. */
#pragma once

#include "record/cell.h"

/* At the job's start: from now on a crash, or a power cut, keeps the scratch. */
int hold_arm(struct cell *cell);
/* --keep-on-failure has lapsed. */
void hold_disarm(struct cell *cell);

/* During teardown, when the cell is empty: sets `held_since` if the scratch is to be kept and
 * the user's allowance has room for it. */
int hold_decide(struct cell *cell);
/* Makes the cell `held`, and says how to get at its files. */
int hold_begin(struct cell *cell, bool user_is_listening);

/* Why it is held. */
const char *hold_reason(const struct cell *cell);
bool hold_has_expired(const struct hold *hold);
/* Under the teardown lock: lets the next teardown delete the scratch. */
int hold_release(struct cell *cell);
