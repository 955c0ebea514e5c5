#include "cell/supervisor/exec.h"
#include "base/memory.h"
#include "cell/accounting/report.h"
#include "cell/steps/step.h"
#include "cli/commands.h"
#include "linux/signals.h"
#include "linux/tool.h"
#include "queue/client/connection.h"

#include <string.h>
#include <unistd.h>

static const struct setting options[] = {
    {OPTION("report", VALUE_TEXT, report), .argument = "FILE",
     .help = "write the step's outcome and usage there, as JSON"},
    {0},
};

/* The cells of the machine's queue are root's, so its daemon lets their users in. */
static bool is_for_daemon(const struct invocation *invocation)
{
    const char *id = invocation->operands.items[0];

    return !id[strspn(id, "0123456789_")] && connection_is_to_another_user(&invocation->config);
}

static int enter_through_daemon(const struct invocation *invocation)
{
    AUTO_STRINGS struct strings words = {0};

    if (invocation->report)
        return fail("--report is not for a job of the machine's queue; sacct has the step");
    strings_add(&words, tool_beside("jobcell-queue"));
    strings_add(&words, text_copy("enter"));
    strings_add(&words, text_copy(invocation->operands.items[0]));
    strings_add(&words, text_copy("--"));
    for (char **word = invocation->job; *word; word++)
        strings_add(&words, text_copy(*word));
    strings_add(&words, NULL);
    signals_restore();
    execv(words.items[0], words.items);
    return fail_errno("cannot run %s", words.items[0]);
}

static int open_cell(const struct invocation *invocation, struct cell **cell)
{
    if (exec_open_cell(&invocation->config, invocation->operands.items[0], cell) == 0)
        return 0;

    const struct error cause = *error_current();

    if (is_for_daemon(invocation))
        return enter_through_daemon(invocation);
    *error_current() = cause;
    return -1;
}

static int exec(const struct invocation *invocation)
{
    AUTO_CELL struct cell *cell = NULL;
    AUTO_CLOSE int report_fd = -1;

    if (open_cell(invocation, &cell) < 0 ||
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
