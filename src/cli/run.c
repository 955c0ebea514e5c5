#include "base/memory.h"
#include "cell/accounting/report.h"
#include "cell/steps/step.h"
#include "cell/supervisor/front.h"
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
    struct request request = invocation->request;
    AUTO_CLOSE int report_fd = -1;

    request.measured = invocation->report;
    if (!request.title)
        request.title = basename(*invocation->job);
    if (invocation->report && (report_fd = report_open(invocation->report, request.user)) < 0)
        return command_fail(EXIT_OWN_FAILURE);
    return front_run(&request, &invocation->config, step_exec, invocation->job, report_fd);
}

const struct command run_command = {
    .name = "run",
    .synopsis = "[OPTIONS] [--] COMMAND [ARG...]",
    .summary = "Run a command in a cell of its own",
    .options = {cell_options, options},
    .runs_job = true,
    .main = run,
};
