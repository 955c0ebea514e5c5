/* Slurm's part of jobcell's command line. */
#pragma once

#include "command/command.h"

/* What the plugins run: see protocol.h. */
extern const struct command slurm_command;

/* audit.c: `doctor --slurm`. */
int doctor_slurm(const struct invocation *invocation);
