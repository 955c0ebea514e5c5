/* `wait` and `cancel`. */
#include "queue/client/client.h"
#include "queue/commands/commands.h"

static int wait_for_one(const char *job)
{
    int code = client_wait(job, -1);

    return code < 0 ? command_fail(EXIT_NOT_DONE) : code != 0;
}

static int wait_for_jobs(const struct invocation *invocation)
{
    int status = invocation->operands.count ? EXIT_DONE : wait_for_one(NULL);

    STRINGS_EACH (job, &invocation->operands)
        status |= wait_for_one(job);
    return status;
}

static int cancel(const struct invocation *invocation)
{
    int status = EXIT_DONE;

    STRINGS_EACH (job, &invocation->operands)
        if (client_ask("cancel", job, NULL, NULL) < 0)
            status = command_fail(EXIT_NOT_DONE);
    return status;
}

const struct command wait_command = {
    .name = "wait",
    .synopsis = "[ID...]",
    .summary = "Wait for these jobs, or for all of yours; exit 0 if they succeed",
    .takes_job_ids = true,
    .bears_bad_config = true,
    .load_config = config_load,
    .main = wait_for_jobs,
};

const struct command cancel_command = {
    .name = "cancel",
    .synopsis = "ID...",
    .summary = "Cancel jobs, arrays, or tasks such as 12_3",
    .operands = 1,
    .takes_job_ids = true,
    .bears_bad_config = true,
    .load_config = config_load,
    .main = cancel,
};
