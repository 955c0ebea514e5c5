/* The queue's subcommands of `jobcell`. */
#pragma once

#include "command/command.h"

extern const struct command daemon_command, enter_command, update_command, status_command,
    downtime_command, suspend_command, reload_command, submit_command, queue_command, wait_command,
    cancel_command, logs_command, drain_command, resume_command;
