/* What the queue's daemon runs to learn whether the node is fit, since that may take long. */
#include "cli/commands.h"

#include "cell/fitness.h"

#include <stdio.h>

static const struct setting options[] = {
    {OPTION("check", VALUE_FLAG, check), .help = "build no cell, unless the node was at fault"},
    {0},
};

static int load_config(struct config *config, const char *node)
{
    return config_load_for_scheduler(config, node, &(struct site){0}, SCRUTINY_KEEP);
}

static int trial(const struct invocation *invocation)
{
    if (fitness_review(&invocation->config,
                       invocation->check ? SUSPECTS_NOTHING : SUSPECTS_CELLS) != FIT)
        fputs(error_text(), stdout);
    return EXIT_DONE;
}

const struct command trial_command = {
    .name = "trial",
    .synopsis = "[--check]",
    .summary = "Print why the queue can start no job, if so; not for use by hand",
    .options = {options},
    .bears_bad_config = true,
    .load_config = load_config,
    .main = trial,
};
