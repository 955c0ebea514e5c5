#include "cell/supervisor/exec.h"
#include "base/memory.h"
#include "cell/accounting/report.h"
#include "cell/steps/step.h"
#include "cli/commands.h"

#include <unistd.h>

static const struct setting options[] = {
    {OPTION("report", VALUE_TEXT, report), .argument = "FILE",
     .help = "write the step's outcome and usage there, as JSON"},
    {0},
};

static int exec(const struct invocation *invocation)
{
    AUTO_CELL struct cell *cell = NULL;
    AUTO_CLOSE int report_fd = -1;

    if (exec_open_cell(&invocation->config, invocation->operands.items[0], &cell) < 0 ||
        (invocation->report &&
         (report_fd = report_open(invocation->report, cell->user.name ? &cell->user : NULL)) < 0))
        return command_fail(EXIT_OWN_FAILURE);

    return exec_run(cell, invocation->job, report_fd);
}

const struct command exec_command = {
    .name = "exec",
    .synopsis = "ID [--report FILE] [--] COMMAND [ARG...]",
    .summary = "Run a command in a live cell, as the cell's user",
    .options = {options},
    .operands = 1,
    .runs_job = true,
    .main = exec,
};
