/* The commands of `jobcell`. */
#include "cli/commands.h"
#include "slurm/command.h"
#include "slurm/overseer.h"

#define ELSEWHERE(where, word, text)                                                               \
    (&(const struct command){.name = (word), .summary = (text), .program = (where)})
#define METRICS(word, text) ELSEWHERE("jobcell-metrics", word, text)
#define QUEUE(word, text) ELSEWHERE("jobcell-queue", word, text)

static const struct command *const commands[] = {
    &run_command,
    &create_command,
    &exec_command,
    &stage_command,
    &destroy_command,
    &held_command,
    &fetch_command,
    &scratch_command,
    &list_command,
    &show_command,
    &sweep_command,
    &check_command,
    &doctor_command,
    &config_command,
    METRICS("top", "Show what the live cells are using"),
    METRICS("history", "List the cells that have ended"),
    METRICS("report", "Write a page with one cell's usage over time"),
    METRICS("metrics", "Print this node's figures for Prometheus"),
    METRICS("collect", "Keep sampling the cells, and export the figures"),
    QUEUE("submit", "Put a command in the queue"),
    QUEUE("queue", "List the queue's jobs"),
    QUEUE("status", "Show who has each GPU, what is free, and who waits for what"),
    METRICS("usage", "Give each user's CPU, GPU and memory hours in the queue"),
    QUEUE("wait", "Wait for jobs"),
    QUEUE("logs", "Print a job's output"),
    QUEUE("cancel", "Cancel jobs"),
    QUEUE("update", "Change a job, or give it more time"),
    QUEUE("suspend", "Stop running jobs for a while"),
    QUEUE("resume", "Let suspended jobs go on, or end a drain"),
    QUEUE("drain", "Start no more jobs"),
    QUEUE("downtime", "Plan a time in which no job runs"),
    QUEUE("reload", "Have the daemon read the config again"),
    QUEUE("daemon", "Serve the queue"),
    &queued_command,
    METRICS("sample-jobs", "Sample the queue's jobs; not for use by hand"),
    METRICS("disclose", "Give a user their jobs' figures; not for use by hand"),
    &step_command,
    &trial_command,
    &anchor_command,
    &slurm_command,
    NULL,
};

static const struct overseer *const overseers[] = {&slurm_overseer, NULL};

int main(int argc, char **argv)
{
    overseers_register(overseers);
    return command_main(commands, argc, argv);
}
