#include "base/clock.h"
#include "base/items.h"
#include "base/memory.h"
#include "base/units.h"
#include "queue/client/client.h"
#include "queue/client/dates.h"
#include "queue/client/warning.h"
#include "queue/commands/commands.h"
#include "queue/model/nice.h"

#include <strings.h>

static int check_count(const char *text)
{
    return count_parse(text, &(int64_t){0});
}

static const struct setting options[] = {
    {OPTION("time", VALUE_TEXT, time), .argument = "DURATION",
     .help = "its time limit; +1h adds, -1h takes off, and unlimited is none"},
    {OPTION("cpus", VALUE_POSITIVE, request.limits.cpu_thousandths), .argument = "N",
     .help = "its CPUs"},
    {OPTION("mem", VALUE_SIZE, request.limits.memory), .argument = "SIZE", .help = "its memory"},
    {OPTION("gpus", VALUE_COUNT, request.gpus), .argument = "N", .help = "its GPUs"},
    {OPTION("name", VALUE_TEXT, request.title), .argument = "NAME", .help = "its name"},
    {OPTION("nice", VALUE_TEXT, nice), .check = nice_check, .argument = "N",
     .help = "its niceness"},
    {OPTION("front", VALUE_FLAG, front),
     .help = "put it before your other jobs; as root, before everybody's"},
    {OPTION("preemptible", VALUE_FLAG, preemptible), .help = "make it preemptible"},
    {OPTION("begin", VALUE_TEXT, begin), .argument = "DATE",
     .help = "start no earlier, such as 18:00 or now"},
    {OPTION("throttle", VALUE_TEXT, throttle), .check = check_count, .argument = "N",
     .help = "how many of an array's tasks may run at once; 0 is all"},
    {OPTION("hold", VALUE_FLAG, hold), .help = "keep it from starting"},
    {OPTION("release", VALUE_FLAG, release), .help = "let it start again"},
    {0},
};

static int describe_time(const char *text, struct strings *details)
{
    bool has_sign = *text == '+' || *text == '-';
    int64_t time = 0;

    if (strcasecmp(text, "unlimited") != 0) {
        if (duration_parse(text + has_sign, &time) < 0)
            return fail_in("--time");
        if (!time)
            return fail("--time: it must be above 0; for no limit, say unlimited");
    }
    items_add_number(details, "keeps_running", true);
    items_add_number(details, has_sign ? "more_time" : "time", *text == '-' ? -time : time);
    return 0;
}

static int describe(const struct invocation *invocation, struct strings *details)
{
    const struct request *request = &invocation->request;
    int64_t begin = 0;

    if (invocation->time && describe_time(invocation->time, details) < 0)
        return -1;
    if (invocation->begin &&
        slurm_date_parse(invocation->begin, clock_calendar(), TO_FUTURE, &begin) < 0)
        return fail_in("--begin");
    if (invocation->begin)
        items_add_number(details, "begin", begin);
    if (request->limits.cpu_thousandths)
        items_add_number(details, "cpus", request->limits.cpu_thousandths);
    if (request->limits.memory)
        items_add_number(details, "memory", request->limits.memory);
    if (request->gpus >= 0)
        items_add_number(details, "gpus", request->gpus);
    items_add(details, "name", request->title);
    items_add(details, "nice", invocation->nice);
    items_add(details, "throttle", invocation->throttle);
    items_add(details, "front", invocation->front ? "1" : NULL);
    items_add(details, "preemptible", invocation->preemptible ? "1" : NULL);
    if (invocation->hold && invocation->release)
        return fail("--hold and --release exclude each other");
    if (!details->count && !invocation->hold && !invocation->release)
        return fail("say what to change; see `jobcell update --help`");
    return 0;
}

/* A release comes last, so that the job starts as it now is. */
static int update_one(const struct invocation *invocation, const char *job,
                      const struct strings *details)
{
    AUTO_STRINGS struct strings holding = {0};
    AUTO_STRINGS struct strings answer = {0};

    items_add_number(&holding, "release", invocation->release);
    if (details->count && client_ask("update", job, details, NULL) < 0)
        return -1;
    if ((invocation->hold || invocation->release) && client_ask("hold", job, &holding, &answer) < 0)
        return -1;
    print_warnings_in(&answer);
    return 0;
}

static int update(const struct invocation *invocation)
{
    AUTO_STRINGS struct strings details = {0};
    int status = EXIT_DONE;

    if (describe(invocation, &details) < 0)
        return command_fail(EXIT_USAGE);
    STRINGS_EACH (job, &invocation->operands)
        if (update_one(invocation, job, &details) < 0)
            status = command_fail(EXIT_NOT_DONE);
    return status;
}

const struct command update_command = {
    .name = "update",
    .synopsis = "ID... OPTIONS",
    .summary = "Change a waiting job, or a running job's time limit",
    .options = {options},
    .operands = 1,
    .takes_job_ids = true,
    .bears_bad_config = true,
    .load_config = config_load,
    .main = update,
};
