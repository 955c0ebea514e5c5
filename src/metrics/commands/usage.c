#include "base/clock.h"
#include "base/json.h"
#include "base/log.h"
#include "base/memory.h"
#include "command/options.h"
#include "metrics/commands/commands.h"
#include "metrics/csv.h"
#include "metrics/page/usage_page.h"
#include "queue/client/dates.h"

#include <inttypes.h>
#include <sys/param.h>

#define USUAL_PERIOD (30 * DAY)
/* The daemon keeps no more. */
#define LONGEST_PERIOD (400 * DAY)
#define MILLIONTHS INT64_C(1000000)

static const struct setting options[] = {
    {OPTION("since", VALUE_TEXT, since), .argument = "DATE",
     .help = "such as 2031-05-01 or now-7days (default: 30 days before the end)"},
    {OPTION("until", VALUE_TEXT, until), .argument = "DATE",
     .help = "the end, which a date alone has at its start (default: now)"},
    {OPTION("csv", VALUE_FLAG, csv), .help = "print CSV"},
    {OPTION("html", VALUE_FLAG, html), .help = "print a page with charts"},
    {0},
};

static const char *const keys[HOURS_KINDS] = {
    [CPU_HOURS] = "cpu_hours", [GPU_HOURS] = "gpu_hours", [MEMORY_HOURS] = "memory_gib_hours"};

static int read_period(const struct invocation *invocation, struct books *books)
{
    int64_t now = clock_calendar();
    int64_t until = now + 1;

    if (invocation->until && slurm_date_parse(invocation->until, now, TO_PAST, &until) < 0)
        return fail_in("--until");

    int64_t since = MIN(until, now) - USUAL_PERIOD;

    if (invocation->since && slurm_date_parse(invocation->since, now, TO_PAST, &since) < 0)
        return fail_in("--since");
    if (since >= until)
        return fail("the period is empty: it would start at %s and end at %s",
                    clock_format(since).text, clock_format(until).text);
    books->since = MAX(since, MIN(until, now) - LONGEST_PERIOD);
    books->until = MAX(MIN(until, now + 1), books->since);
    return 0;
}

static void print_row(const char *name, const struct user_hours *user)
{
    print_line("%-16s %8" PRId64 " %12.2f %12.2f %18.2f", name, user->runs,
               user->total.of[CPU_HOURS], user->total.of[GPU_HOURS], user->total.of[MEMORY_HOURS]);
}

static void print_table(const struct books *books)
{
    const struct user_hours all = books_total(books);

    print_line("From %s to %s", clock_format(books->since).text, clock_format(books->until).text);
    print_line("%-16s %8s %12s %12s %18s", "USER", "JOBS", "CPU HOURS", "GPU HOURS",
               "MEMORY GiB HOURS");
    for (size_t i = 0; i < books->user_count; i++)
        print_row(books->users[i].name, &books->users[i]);
    print_row("(all)", &all);
}

static void print_csv(const struct books *books)
{
    printf("user,uid,jobs,%s,%s,%s\n", keys[CPU_HOURS], keys[GPU_HOURS], keys[MEMORY_HOURS]);
    for (size_t i = 0; i < books->user_count; i++) {
        const struct user_hours *user = &books->users[i];

        csv_text(user->name);
        printf(",%" PRId64 ",%" PRId64 ",%.6f,%.6f,%.6f\n", user->uid, user->runs,
               user->total.of[CPU_HOURS], user->total.of[GPU_HOURS], user->total.of[MEMORY_HOURS]);
    }
}

static void print_json(const struct books *books)
{
    struct json json = {.out = stdout};

    json_open(&json, NULL, '[');
    for (size_t i = 0; i < books->user_count; i++) {
        const struct user_hours *user = &books->users[i];

        json_open(&json, NULL, '{');
        json_string(&json, "user", user->name);
        json_count(&json, "uid", user->uid);
        json_count(&json, "jobs", user->runs);
        for (enum hours_kind kind = 0; kind < HOURS_KINDS; kind++)
            json_ratio(&json, keys[kind],
                       (int64_t)MIN(user->total.of[kind] * MILLIONTHS + 0.5, 0x1p62), MILLIONTHS);
        json_close(&json, '}');
    }
    json_close(&json, ']');
}

static int usage(const struct invocation *invocation)
{
    __attribute__((cleanup(books_free))) struct books books = {0};

    if (invocation->json + invocation->csv + invocation->html > 1) {
        error_set(0, "--json, --csv and --html exclude each other");
        return command_fail(EXIT_USAGE);
    }
    if (read_period(invocation, &books) < 0)
        return command_fail(EXIT_USAGE);
    if (books_read(&books) < 0)
        return command_fail(EXIT_NOT_DONE);
    if (invocation->json)
        print_json(&books);
    else if (invocation->csv)
        print_csv(&books);
    else if (invocation->html)
        usage_page_write(stdout, &books);
    else
        print_table(&books);
    return EXIT_DONE;
}

const struct command usage_command = {
    .name = "usage",
    .synopsis = "[--since DATE] [--until DATE] [--json | --csv | --html]",
    .summary = "Give each user's CPU, GPU and memory hours in the queue",
    .options = {options, json_options},
    .bears_bad_config = true,
    .load_config = config_load,
    .main = usage,
};
