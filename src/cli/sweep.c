#include "cell/sweep.h"
#include "base/log.h"
#include "cell/fitness.h"
#include "cli/commands.h"
#include "command/describe.h"
#include "command/options.h"
#include "slurm/drain.h"
#include "slurm/settings.h"

#include <stdlib.h>
#include <unistd.h>

static const struct setting options[] = {
    {OPTION("dry-run", VALUE_FLAG, dry_run), .help = "only list what would be finished"},
    {OPTION("slurm", VALUE_FLAG, slurm), .help = "look for Slurm's settings and node name"},
    {0},
};

static void print_cleaned(const struct cell *cell)
{
    print_line("cell %s is cleaned up", cell->id);
    fflush(stdout);
}

/* Under a scheduler with a base folder of its own, `run` and `create` still use ours. */
static int sweep_own_base(const struct invocation *invocation)
{
    __attribute__((cleanup(config_free))) struct config own = {0};

    if (config_load_with_sites_name(&own, invocation->config.node) < 0 ||
        text_equal(own.base_path, invocation->config.base_path))
        return 0;
    return sweep_orphans(&own, print_cleaned) != 0;
}

/* An unfit node is for `check` to count as a problem. */
static void review_node(const struct config *config)
{
    bool is_fit = slurm_has_switched() ? drain_review(config) == 0
                                       : fitness_review(config, SUSPECTS_NOTHING) == FIT;

    if (!is_fit)
        log_line("node %s takes no jobs: %s", config->node, error_text());
}

static int sweep_cells(const struct invocation *invocation)
{
    /* What could be read of it may name the wrong folders. */
    if (invocation->config.is_broken)
        return EXIT_USAGE;
    if (invocation->dry_run)
        return check_cells(invocation);

    int remaining = sweep_all(&invocation->config, print_cleaned);

    return command_status(remaining < 0 ? remaining : remaining + sweep_own_base(invocation));
}

static int sweep(const struct invocation *invocation)
{
    if (invocation->dry_run)
        return sweep_cells(invocation);
    /* Under systemd, standard error is the journal already. */
    if (!isatty(STDERR_FILENO) && !getenv("JOURNAL_STREAM"))
        log_set_unattended();

    int status = sweep_cells(invocation);
    __attribute__((cleanup(config_free))) struct config config = {0};

    /* As a scheduler would have them, which may be the last good ones. */
    if (slurm_config_load_as_noted(&config, invocation->config.node, SCRUTINY_KEEP) == 0 ||
        config.is_broken)
        review_node(&config);
    return status;
}

const struct command sweep_command = {
    .name = "sweep",
    .synopsis = "[--dry-run] [--slurm]",
    .summary = "Finish every dead or stuck cell, and see whether the node is fit",
    .options = {options},
    .bears_bad_config = true,
    .load_slurms_config = slurm_config_discover,
    .main = sweep,
};
