#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/units.h"
#include "cell/steps/ledger.h"
#include "command/describe.h"
#include "command/options.h"
#include "metrics/commands/commands.h"
#include "metrics/past.h"
#include "metrics/samples.h"
#include "resource/scratch/scratch.h"

#include <string.h>
#include <unistd.h>

#define ROW "%-13s %-9s %-19s %-9s %6s %8s %8s %7s  %s"

static const struct setting options[] = {
    {OPTION("csv", VALUE_FLAG, csv), .help = "print CSV"},
    {OPTION("last", VALUE_POSITIVE, last), .argument = "N", .help = "only the newest N"},
    {OPTION("user", VALUE_TEXT, user), .argument = "NAME", .help = "only this user's"},
    {0},
};

struct listing {
    const struct invocation *invocation;
    struct json json;
    int64_t count;
};

/* The numbers beside the usage, as JSON and CSV both have them. */
enum {
    NUMBERS = 8
};

struct numbers {
    struct {
        const char *key;
        int64_t value;
        int64_t unit;
    } of[NUMBERS];
};

static struct numbers numbers_of(const struct cell *cell)
{
    const struct account *account = &cell->account;

    return (struct numbers){{
        {"exit_code", past_exit_code(cell), 1},
        {"created", cell->created, SECOND},
        {"started", account->started ? account->started : -1, SECOND},
        {"ended", account->ended, SECOND},
        {"wall_seconds", past_wall(cell), SECOND},
        {"cleanup_seconds", past_cleanup(cell), SECOND},
        {"killed_processes", cell->killed, 1},
        {"deleted_files", account->released && scratch_is_visible(cell) ? account->deleted : -1, 1},
    }};
}

static void print_json(struct json *json, const struct cell *cell, const struct usage *usage)
{
    struct numbers numbers = numbers_of(cell);

    json_open(json, NULL, '{');
    json_string(json, "id", cell->id);
    json_string(json, "generation", cell->generation);
    json_string(json, "name", cell->title);
    json_string(json, "user", cell->user.name);
    json_string(json, "outcome", cell->account.outcome);
    for (size_t i = 0; i < NUMBERS; i++)
        json_ratio(json, numbers.of[i].key, numbers.of[i].value, numbers.of[i].unit);
    usage_json(json, usage);
    json_bool(json, "clean", cell->account.released);
    json_string(json, "problem", cell->problem);
    describe_limits(json, &cell->limits);
    ledger_json(json, cell);
    json_close(json, '}');
}

/* A spreadsheet would run what starts like a formula, and a terminal obey what is not text. */
static void print_csv_text(const char *text, bool on_terminal)
{
    AUTO_FREE char *safe = text && on_terminal ? text_printable(text) : text_copy_or_null(text);

    fputs(safe && *safe && strchr("=+-@\t\r", *safe) ? "\"'" : "\"", stdout);
    text_write_escaped(stdout, safe, "\"", (const char *const[]){"\"\""});
    fputs("\",", stdout);
}

static void print_csv_number(const char *key, int64_t value, int64_t unit, char end)
{
    if (key)
        fputs(key, stdout);
    else if (value >= 0)
        printf("%.15g", (double)value / (double)unit);
    putchar(end);
}

/* With no usage, the heading. */
static void print_csv(const struct cell *cell, const struct usage *usage)
{
    const char *const texts[] = {cell->id, cell->generation, cell->title, cell->user.name,
                                 cell->account.outcome};
    struct numbers numbers = numbers_of(cell);

    if (!usage)
        fputs("id,generation,name,user,outcome,", stdout);
    for (size_t i = 0; usage && i < LENGTH(texts); i++)
        print_csv_text(texts[i], isatty(STDOUT_FILENO));
    for (size_t i = 0; i < NUMBERS; i++)
        print_csv_number(usage ? NULL : numbers.of[i].key, numbers.of[i].value, numbers.of[i].unit,
                         ',');
    for (enum figure figure = 0; figure < FIGURE_COUNT; figure++)
        if (figure != FIGURE_MEMORY)
            print_csv_number(usage ? NULL : figures[figure].key, usage ? usage->of[figure] : 0,
                             figures[figure].unit, figure + 1 < FIGURE_COUNT ? ',' : '\n');
}

static void print_row(const struct cell *cell, const struct usage *usage)
{
    const struct account *account = &cell->account;
    int64_t cpu = usage->of[FIGURE_CPU];
    int64_t memory = usage->of[FIGURE_PEAK_MEMORY];

    if (memory < 0)
        memory = usage->of[FIGURE_LARGEST_PROCESS];
    print_line(ROW, cell->id, cell->user.name, clock_format(account->ended).text,
               account->outcome ? account->outcome : "-",
               account->exit_code ? account->exit_code : "-",
               past_wall(cell) < 0 ? "-" : duration_round(past_wall(cell)).text,
               cpu < 0 ? "-" : duration_round(cpu / 1000).text,
               memory < 0 ? "-" : size_format(memory).text, cell->title ? cell->title : "");
}

static void print_head(struct listing *listing)
{
    if (listing->invocation->json)
        json_open(&listing->json, NULL, '[');
    else if (listing->invocation->csv)
        print_csv(&(struct cell){0}, NULL);
    else
        print_line(ROW, "ID", "USER", "ENDED", "OUTCOME", "STATUS", "TIME", "CPU", "MEMORY",
                   "NAME");
}

static bool print_cell(struct cell *cell, void *context)
{
    struct listing *listing = context;
    const struct invocation *invocation = listing->invocation;

    text_replace(&cell->user.name, user_name(&cell->user));
    if (invocation->user && !text_equal(cell->user.name, invocation->user))
        return true;

    AUTO_SAMPLES struct samples samples = samples_load(&invocation->config, cell);
    struct usage usage = samples_total(&samples, cell);

    if (listing->count++ == 0)
        print_head(listing);
    if (invocation->json)
        print_json(&listing->json, cell, &usage);
    else if (invocation->csv)
        print_csv(cell, &usage);
    else
        print_row(cell, &usage);
    return listing->count != invocation->last && !ferror(stdout);
}

static int history(const struct invocation *invocation)
{
    struct listing listing = {invocation, .json.out = stdout};

    if (invocation->json && invocation->csv) {
        error_set(0, "--json and --csv exclude each other");
        return command_fail(EXIT_USAGE);
    }
    if (past_each(&invocation->config, print_cell, &listing) < 0)
        return command_status(-1);
    if (listing.count == 0)
        print_head(&listing);
    if (invocation->json)
        json_close(&listing.json, ']');
    return EXIT_DONE;
}

const struct command history_command = {
    .name = "history",
    .synopsis = "[--json | --csv] [--last N] [--user NAME]",
    .summary = "List the cells that have ended, newest first",
    .options = {json_options, options},
    .main = history,
};
