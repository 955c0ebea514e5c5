/* The commands that `jobcell` runs itself. */
#pragma once

#include "command/command.h"

extern const struct command run_command, create_command, exec_command, stage_command,
    destroy_command, list_command, show_command, sweep_command, check_command, doctor_command,
    config_command, queued_command, step_command, trial_command, scratch_command, anchor_command;

/* `check`, which is also `sweep --dry-run`. */
int check_cells(const struct invocation *invocation);
extern const struct command held_command, fetch_command;
