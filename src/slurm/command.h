/* Slurm's part of jobcell's command line. */
#pragma once

#include "command/command.h"

/* What the plugins run: see protocol.h. */
extern const struct command slurm_command;

/* The `load_config` of a command that has --slurm. */
int slurm_load_config_if_asked(struct invocation *invocation);

/* audit.c: `doctor --slurm`. */
int doctor_slurm(const struct invocation *invocation);
