#include "base/clock.h"
#include "base/items.h"
#include "base/json.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/units.h"
#include "queue/client/client.h"
#include "queue/commands/commands.h"

#define TABLE_FORMAT "%-12s %-10s %-20.20s %-13s %4s %-9s %s"

static const struct setting options[] = {
    {OPTION("all", VALUE_FLAG, all), .help = "also those that have ended in the last month"},
    {OPTION("json", VALUE_FLAG, json), .help = "print JSON"},
    {0},
};

static void print_json(const struct strings *job, void *context)
{
    static const char *const texts[] = {"user", "name",     "state", "reason",
                                        "note", "work_dir", "cores"};
    static const char *const counts[] = {"id",     "array", "task", "uid",     "exit_code",
                                         "signal", "cpus",  "gpus", "restarts"};
    static const char *const times[] = {"submitted", "started", "ended"};
    struct json *json = context;
    AUTO_FREE char *output = job_file(job, "output");

    json_open(json, NULL, '{');
    for (size_t i = 0; i < LENGTH(counts); i++)
        json_count(json, counts[i], items_number(job, counts[i], -1));
    for (size_t i = 0; i < LENGTH(texts); i++)
        json_string(json, texts[i], items_text(job, texts[i], NULL));
    for (size_t i = 0; i < LENGTH(times); i++)
        json_ratio(json, times[i], items_number(job, times[i], -1), SECOND);
    json_count(json, "memory_bytes",
               items_number(job, "memory", 0) ? items_number(job, "memory", 0) : -1);
    json_string(json, "output", output);
    json_close(json, '}');
}

static void print_row(const struct strings *job, void *context)
{
    AUTO_FREE char *label = job_label(job);
    AUTO_FREE char *status =
        text_format(items_number(job, "exit_code", 0) ? "exit code %s" : "%.0s",
                    items_text(job, "exit_code", ""));

    (void)context;
    print_line(TABLE_FORMAT, label, items_text(job, "user", ""), items_text(job, "name", ""),
               items_text(job, "state", ""), items_text(job, "cpus", ""),
               items_text(job, "started", NULL)
                   ? duration_format(job_elapsed(job) / SECOND * SECOND).text
                   : "-",
               items_text(job, "note", items_text(job, "reason", status)));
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
