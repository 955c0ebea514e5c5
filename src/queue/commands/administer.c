/* The administrator's commands: drain, downtime, suspend, resume and reload. */
#include "base/clock.h"
#include "base/items.h"
#include "base/log.h"
#include "base/memory.h"
#include "linux/event.h"
#include "queue/client/client.h"
#include "queue/client/dates.h"
#include "queue/client/downtime.h"
#include "queue/client/warning.h"
#include "queue/commands/commands.h"

#define LOOK_INTERVAL (SECOND / 5)

static int status_of(int result)
{
    return result < 0 ? command_fail(EXIT_NOT_DONE) : EXIT_DONE;
}

/* Until no job runs and none can start: for a downtime, until that has begun. */
static int wait_until_empty(bool for_downtime)
{
    for (;; event_wait(-1, 0, clock_now() + LOOK_INTERVAL)) {
        AUTO_STRINGS struct strings node = {0};

        if (client_ask("node", NULL, NULL, &node) < 0)
            return -1;
        if (!items_text(&node, for_downtime ? "downtime" : "drain", NULL))
            return fail(for_downtime ? "no downtime is planned any more"
                                     : "the queue has been resumed");
        if (!items_number(&node, "running", 1) &&
            (!for_downtime || clock_calendar() >= items_number(&node, "downtime_start", 0)))
            return 0;
    }
}

static int drain(const struct invocation *invocation)
{
    AUTO_FREE char *reason = strings_join(&invocation->operands, " ");
    AUTO_STRINGS struct strings details = {0};

    items_add(&details, "reason", reason);
    if (client_ask("drain", NULL, &details, NULL) < 0)
        return status_of(-1);
    return status_of(invocation->wait ? wait_until_empty(false) : 0);
}

static int plan(const struct invocation *invocation)
{
    AUTO_FREE char *reason = strings_join(&invocation->operands, " ");
    int64_t start = 0;

    if (slurm_date_parse(invocation->begin, clock_calendar(), TO_FUTURE, &start) < 0)
        return fail_in("--begin");
    return downtime_plan(*reason ? reason : NULL, start, invocation->request.limits.time,
                         invocation->replace);
}

static int downtime(const struct invocation *invocation)
{
    bool describes_one =
        invocation->operands.count || invocation->request.limits.time || invocation->replace;

    if (invocation->cancel ? invocation->begin || invocation->wait || describes_one
                           : !invocation->begin && (!invocation->wait || describes_one)) {
        error_set(0, "usage: jobcell downtime %s", downtime_command.synopsis);
        return command_fail(EXIT_USAGE);
    }
    if (invocation->cancel)
        return status_of(downtime_cancel(NULL));
    if (invocation->begin && plan(invocation) < 0)
        return status_of(-1);
    return status_of(invocation->wait ? wait_until_empty(true) : 0);
}

static int suspend_or_resume(const struct strings *jobs, bool resumes)
{
    AUTO_STRINGS struct strings details = {0};
    int status = EXIT_DONE;

    items_add_number(&details, "resume", resumes);
    STRINGS_EACH (job, jobs) {
        AUTO_STRINGS struct strings answer = {0};

        status |= status_of(client_ask("suspend", job, &details, &answer));
        print_warnings_in(&answer);
    }
    return status;
}

static int suspend(const struct invocation *invocation)
{
    return suspend_or_resume(&invocation->operands, false);
}

static int resume(const struct invocation *invocation)
{
    AUTO_STRINGS struct strings node = {0};

    if (invocation->operands.count)
        return suspend_or_resume(&invocation->operands, true);
    if (client_ask("drain", NULL, NULL, NULL) < 0 || client_ask("node", NULL, NULL, &node) < 0)
        return status_of(-1);
    if (items_number(&node, "downtime_start", NEVER) <= clock_calendar())
        print_warning("the machine is still in a downtime; `jobcell downtime --cancel` ends that");
    return EXIT_DONE;
}

static int reload(const struct invocation *invocation)
{
    AUTO_STRINGS struct strings answer = {0};
    int result = client_ask("reload", NULL, NULL, &answer);

    (void)invocation;
    print_warnings_in(&answer);
    return status_of(result);
}

static const struct setting drain_options[] = {
    {OPTION("wait", VALUE_FLAG, wait), .help = "return when no job runs"},
    {0},
};

const struct command drain_command = {
    .name = "drain",
    .synopsis = "[--wait] REASON",
    .summary = "Start no more jobs, and let those that run finish",
    .options = {drain_options},
    .operands = 1,
    .takes_job_ids = true,
    .bears_bad_config = true,
    .load_config = config_load,
    .main = drain,
};

static const struct setting downtime_options[] = {
    {OPTION("begin", VALUE_TEXT, begin), .argument = "DATE",
     .help = "when it begins, such as 2031-05-17T09:00, 18:00 or now+2hours"},
    {OPTION("duration", VALUE_DURATION, request.limits.time), .argument = "DURATION",
     .help = "how long it lasts (default: until it is cancelled)"},
    {OPTION("replace", VALUE_FLAG, replace), .help = "in the place of the one that is planned"},
    {OPTION("wait", VALUE_FLAG, wait), .help = "return when it has begun and no job runs"},
    {OPTION("cancel", VALUE_FLAG, cancel), .help = "call it off, or end it"},
    {0},
};

const struct command downtime_command = {
    .name = "downtime",
    .synopsis =
        "--begin DATE [--duration DURATION] [--replace] [--wait] [REASON] | --wait | --cancel",
    .summary = "Plan a time in which no job runs",
    .options = {downtime_options},
    .takes_job_ids = true,
    .bears_bad_config = true,
    .load_config = config_load,
    .main = downtime,
};

const struct command suspend_command = {
    .name = "suspend",
    .synopsis = "ID...",
    .summary = "Stop running jobs and their clocks, and let others have their CPUs",
    .operands = 1,
    .takes_job_ids = true,
    .bears_bad_config = true,
    .load_config = config_load,
    .main = suspend,
};

const struct command resume_command = {
    .name = "resume",
    .synopsis = "[ID...]",
    .summary = "Let suspended jobs go on; with no id, end a drain",
    .takes_job_ids = true,
    .bears_bad_config = true,
    .load_config = config_load,
    .main = resume,
};

const struct command reload_command = {
    .name = "reload",
    .synopsis = "",
    .summary = "Have the daemon read the config again, and say if it is wrong",
    .bears_bad_config = true,
    .load_config = config_load,
    .tells_of_config = true,
    .main = reload,
};
