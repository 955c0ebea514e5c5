/* Tells a job's user that its stage-out has failed, and where the files are.
 *
 * What a helper logs reaches the job's output through a plugin, and from another node through srun
 * too. A cancel, a kill or a full disk loses it on the way, unseen. So a user counts as told only
 * once the message has been found in the output file, or written there. */
#pragma once

#include "record/cell.h"

/* Notes the job's output file, at its start: it may be renamed, and the controller forgets it
 * minutes after its end. After a failure, that is tried again when the file is needed. */
int tell_find_output(struct cell *cell);
/* Logs it, and puts it in the job's comment. The present error is the cause. */
void tell_at_once(struct cell *cell);
/* For a teardown: sees to it that the job's output has it. */
void tell_in_output(struct cell *cell);
/* For a sweep: tries that again for a held cell, at ever longer intervals. */
void tell_again_if_due(struct cell *cell);
