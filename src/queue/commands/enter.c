/* What `jobcell exec` runs for a job of the queue's whose cell the caller cannot enter alone. */
#include "base/items.h"
#include "cell/steps/step.h"
#include "queue/commands/commands.h"
#include "queue/compat/step_options.h"

#include <unistd.h>

static int enter(const struct invocation *invocation)
{
    AUTO_STRINGS struct strings flags = strings_split("overlap= silent=", " ");
    AUTO_STRINGS struct strings command = {0};

    items_add(&flags, "jobid", invocation->operands.items[0]);
    if (isatty(STDIN_FILENO) && isatty(STDOUT_FILENO))
        items_add(&flags, "pty", "");
    for (char **word = invocation->job; *word; word++)
        strings_add(&command, text_copy(*word));

    int status = step_options_run(&flags, &command, "jobcell");

    return status < 0 ? command_fail(EXIT_OWN_FAILURE) : status;
}

const struct command enter_command = {
    .name = "enter",
    .synopsis = "ID [--] COMMAND [ARG...]",
    .summary = "Run a command in a job for `jobcell exec`; not for use by hand",
    .operands = 1,
    .runs_job = true,
    .bears_bad_config = true,
    .load_config = config_load,
    .main = enter,
};
