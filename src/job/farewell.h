/* The line that Slurm adds to a batch job's output when it ends the job. Scripts and workflow
 * managers look for it. */
#pragma once

#include "record/cell.h"

/* For the scheduler, before it ends a job that is to run again. */
void farewell_note_requeue(struct cell *cell);
/* For the job's supervisor, whose standard error is the job's. */
void farewell_say(const struct cell *cell, enum cell_ending ending);
