/* What a job's output says when the job is cut short. */
#pragma once

#include "record/cell.h"

/* For the scheduler, before it ends a job. */
void farewell_note_requeue(struct cell *cell);
void farewell_note_preemption(struct cell *cell);
void farewell_note_canceller(struct cell *cell, const char *name);

bool farewell_is_for_preemption(const struct cell *cell);

/* For the job's supervisor, whose standard error is the job's. */
void farewell_say(const struct cell *cell, enum cell_ending ending);
/* Starts with the line that Slurm adds. Scripts and workflow managers look for it. */
void farewell_say_as_slurm(const struct cell *cell, enum cell_ending ending);
