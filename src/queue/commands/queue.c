#include "base/items.h"
#include "base/json.h"
#include "base/log.h"
#include "base/memory.h"
#include "queue/client/client.h"
#include "queue/commands/commands.h"
#include "queue/commands/job_rows.h"

#define TABLE_FORMAT "%-12s %-10s %-20.20s %-13s %4s %-9s %s"

static const struct setting options[] = {
    {OPTION("all", VALUE_FLAG, all), .help = "also those that have ended in the last month"},
    {OPTION("json", VALUE_FLAG, json), .help = "print JSON"},
    {0},
};

static void print_json(const struct strings *job, void *json)
{
    json_open(json, NULL, '{');
    job_rows_json(json, job);
    json_close(json, '}');
}

static void print_row(const struct strings *job, void *context)
{
    AUTO_FREE char *label = job_label(job);
    AUTO_FREE char *time = job_rows_time(job);
    AUTO_FREE char *why = job_rows_why(job);

    (void)context;
    if (items_text(job, "why", NULL))
        text_replace(&why, text_format("%s: %s", items_text(job, "reason", ""), why));
    print_line(TABLE_FORMAT, label, items_text(job, "user", ""), items_text(job, "name", ""),
               items_text(job, "state", ""), items_text(job, "cpus", ""), time, why);
}

static int list(const struct invocation *invocation)
{
    AUTO_STRINGS struct strings node = {0};
    struct json json = {.out = stdout};

    if (client_ask("node", NULL, NULL, &node) < 0)
        return command_fail(EXIT_NOT_DONE);
    if (items_text(&node, "drain", NULL))
        log_line("the queue is drained: %s", items_text(&node, "drain", ""));
    if (invocation->json)
        json_open(&json, NULL, '[');
    else
        print_line(TABLE_FORMAT, "ID", "USER", "NAME", "STATE", "CPUS", "TIME", "WHY");
    if (client_each_job(NULL, invocation->all, invocation->json ? print_json : print_row, &json) <
        0)
        return command_fail(EXIT_NOT_DONE);
    if (invocation->json)
        json_close(&json, ']');
    return EXIT_DONE;
}

const struct command queue_command = {
    .name = "queue",
    .synopsis = "[--all] [--json]",
    .summary = "List the jobs that wait or run",
    .options = {options},
    .bears_bad_config = true,
    .load_config = config_load,
    .main = list,
};
