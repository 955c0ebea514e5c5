#include "base/memory.h"
#include "cell/persistent.h"
#include "cli/commands.h"
#include "command/options.h"

static int create(const struct invocation *invocation)
{
    AUTO_USER struct user user = {0};
    struct request request;
    AUTO_CELL struct cell *cell = NULL;

    if (command_request(invocation, &user, &request) < 0)
        return command_fail(EXIT_USAGE);
    request.id = invocation->operands.items[0];
    request.persistent = true;
    if (config_check_name(request.id) < 0 ||
        request_resolve(&request, &invocation->config, &cell) < 0)
        return command_fail(EXIT_USAGE);
    return persistent_create(cell, &invocation->config) < 0 ? EXIT_NOT_DONE : EXIT_DONE;
}

const struct command create_command = {
    .name = "create",
    .synopsis = "ID [OPTIONS]",
    .summary = "Make a cell that lives until it is destroyed",
    .options = {cell_options},
    .operands = 1,
    .load_config = config_load_with_sites_name,
    .main = create,
};
