/* Slurm's words for the states of jobs. It has more of them than the queue. */
#pragma once

/* From a name or a code, in any case. NULL, and an error, if Slurm has no such state. */
const char *state_in_full(const char *word);
/* PD for PENDING. */
const char *state_code(const char *name);
/* For --helpstate. */
void states_print(void);
