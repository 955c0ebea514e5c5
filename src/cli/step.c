/* What the queue's daemon runs for each step. */
#include "cli/commands.h"
#include "queue/steps/supervisor.h"

static int step(const struct invocation *invocation)
{
    supervisor_run(&invocation->config);
    return EXIT_DONE;
}

const struct command step_command = {
    .name = "step",
    .synopsis = "",
    .summary = "Supervise a step of one of the queue's jobs; not for use by hand",
    .bears_bad_config = true,
    .load_config = config_load,
    .main = step,
};
