#include "cell/sweep.h"
#include "base/log.h"
#include "cli/commands.h"
#include "command/describe.h"
#include "command/options.h"
#include "slurm/command.h"

#include <stdlib.h>
#include <unistd.h>

static const struct setting options[] = {
    {OPTION("dry-run", VALUE_FLAG, dry_run), .help = "only list what would be finished"},
    {OPTION("slurm", VALUE_FLAG, slurm), .help = "read job_container.conf too"},
    {0},
};

static void print_cleaned(const struct cell *cell)
{
    print_line("cell %s is cleaned up", cell->id);
    fflush(stdout);
}

static int sweep(const struct invocation *invocation)
{
    if (invocation->dry_run)
        return check_cells(invocation);
    /* Under systemd, standard error is the journal already. */
    if (!isatty(STDERR_FILENO) && !getenv("JOURNAL_STREAM"))
        log_set_unattended();
    return command_status(sweep_all(&invocation->config, print_cleaned));
}

const struct command sweep_command = {
    .name = "sweep",
    .synopsis = "[--dry-run] [--slurm]",
    .summary = "Finish every dead or stuck cell",
    .options = {options},
    .load_config = slurm_load_config_if_asked,
    .main = sweep,
};
