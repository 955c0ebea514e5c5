/* The commands of `jobcell`. Those without a `main` are the queue's. */
#include "cli/command.h"

#define QUEUE(word, text) (&(const struct command){.name = (word), .summary = (text)})

static const struct command *const commands[] = {
    &run_command,
    &create_command,
    &exec_command,
    &stage_command,
    &destroy_command,
    &list_command,
    &show_command,
    &sweep_command,
    &check_command,
    &doctor_command,
    &config_command,
    QUEUE("submit", "Put a command in the queue"),
    QUEUE("queue", "List the queue's jobs"),
    QUEUE("wait", "Wait for jobs"),
    QUEUE("logs", "Print a job's output"),
    QUEUE("cancel", "Cancel jobs"),
    QUEUE("drain", "Start no more jobs"),
    QUEUE("resume", "Start jobs again"),
    QUEUE("daemon", "Serve the queue"),
    &queued_command,
    &slurm_command,
    NULL,
};

int main(int argc, char **argv)
{
    return command_main(commands, argc, argv);
}
