/* `jobcell-metrics`: the commands that read what cells use. None of them can hold up a cell. */
#include "metrics/commands/commands.h"

#include <sys/resource.h>

static const struct command *const commands[] = {
    &top_command,    &history_command,     &report_command,   &metrics_command, &collect_command,
    &sample_command, &sample_jobs_command, &disclose_command, &usage_command,   NULL};

int main(int argc, char **argv)
{
    struct rlimit files;

    /* Each cell takes some ten. */
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    return command_main(commands, argc, argv);
}
