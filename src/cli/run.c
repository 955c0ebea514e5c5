#include "base/memory.h"
#include "cell/accounting/report.h"
#include "cell/steps/step.h"
#include "cell/supervisor/front.h"
#include "cli/commands.h"
#include "command/options.h"
#include <string.h>

static const struct setting options[] = {
    {OPTION("id", VALUE_TEXT, request.id), .check = config_check_name, .argument = "ID",
     .help = "the cell's name (default: a random one)"},
    {OPTION("report", VALUE_TEXT, report), .argument = "FILE",
     .help = "write the outcome and the usage there, as JSON"},
    {0},
};

static int run(const struct invocation *invocation)
{
    AUTO_USER struct user user = {0};
    AUTO_CLOSE int report_fd = -1;
    struct request request;
    bool refused = command_request(invocation, &user, &request) < 0;
    struct error refusal = *error_current();

    /* A refusal goes into the report too. */
    if (invocation->report &&
        (report_fd = report_open(invocation->report, refused ? NULL : request.user)) < 0)
        return command_fail(EXIT_OWN_FAILURE);
    if (refused) {
        *error_current() = refusal;
        return report_refusal(report_fd, NULL, NULL);
    }
    request.measured = invocation->report;
    if (!request.title)
        request.title = basename(*invocation->job);
    return front_run(&request, &invocation->config, step_exec, invocation->job, report_fd);
}

const struct command run_command = {
    .name = "run",
    .synopsis = "[OPTIONS] [--] COMMAND [ARG...]",
    .summary = "Run a command in a cell of its own",
    .options = {cell_options, options},
    .runs_job = true,
    .load_config = config_load_with_sites_name,
    .main = run,
};
