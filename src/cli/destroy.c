#include "cell/sweep.h"
#include "cli/commands.h"
#include "command/options.h"

static int destroy(const struct invocation *invocation)
{
    return command_status(sweep_destroy(&invocation->config, invocation->operands.items[0]));
}

const struct command destroy_command = {
    .name = "destroy",
    .synopsis = "ID",
    .summary = "End a cell and release all that it has",
    .operands = 1,
    .main = destroy,
};
