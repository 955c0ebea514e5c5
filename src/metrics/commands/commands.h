/* The subcommands of `jobcell-metrics`. */
#pragma once

#include "command/command.h"

extern const struct command top_command, history_command, report_command, metrics_command,
    collect_command, sample_command, sample_jobs_command, disclose_command, usage_command;
