/* The commands that are one request each: wait, cancel, drain and resume. */
#include "base/items.h"
#include "base/memory.h"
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

/* With no reason, this resumes. */
static int drain(const struct invocation *invocation)
{
    AUTO_FREE char *reason = strings_join(&invocation->operands, " ");
    AUTO_STRINGS struct strings details = {0};

    items_add(&details, "reason", invocation->operands.count ? reason : NULL);
    return client_ask("drain", NULL, &details, NULL) < 0 ? command_fail(EXIT_NOT_DONE) : EXIT_DONE;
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

const struct command drain_command = {
    .name = "drain",
    .synopsis = "REASON",
    .summary = "Start no more jobs, and let those that run finish",
    .operands = 1,
    .takes_job_ids = true,
    .bears_bad_config = true,
    .load_config = config_load,
    .main = drain,
};

const struct command resume_command = {
    .name = "resume",
    .synopsis = "",
    .summary = "Start jobs again",
    .bears_bad_config = true,
    .load_config = config_load,
    .main = drain,
};
